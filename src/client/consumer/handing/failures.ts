import { messageOf } from '../../../base/millrace-error';
import type { ClientHost } from '../../../ports/host';
import type { ConsumerRecord } from '../../api/common';
import type { FailurePolicy } from '../../api/consumer';
import type { Producer } from '../../api/producer';
import { checkChoice, checkNames, checkTopic, checkWhole, invalidArgument } from '../../arguments';
import { eventChannel, type Events } from '../../channels';
import { ClientError, hasCode, isAuthenticationFailure } from '../../client-error';
import { nameOf } from '../../partitions';
import type { ConsumerSettings } from '../../settings/consumer-settings';
import type { Cursor } from '../cursor';
import type { Cursors } from '../cursors';
import { textOf } from './thrown';

const LONGEST_BACKOFF_MS = 30_000;

export interface Policy {
  readonly retries: number;
  readonly backoffMs: number;
  readonly action: 'stop' | 'skip' | 'dead-letter';
  readonly deadLetterTopic: string | undefined;
}

export function checkPolicy(caller: string, given: FailurePolicy): Policy {
  checkNames(`${caller}: onFailure`, given, ['retries', 'backoffMs', 'action', 'deadLetterTopic']);
  const { retries = 3, backoffMs = 100, deadLetterTopic } = given;
  const { action = deadLetterTopic === undefined ? 'stop' : 'dead-letter' } = given;
  checkChoice(caller, 'onFailure.action', action, ['stop', 'skip', 'dead-letter']);
  if ((action === 'dead-letter') !== (deadLetterTopic !== undefined)) {
    throw invalidArgument(caller, "onFailure.deadLetterTopic and the action 'dead-letter' go together.");
  }
  return {
    retries: checkWhole(caller, 'onFailure.retries', retries, 0, Infinity),
    backoffMs: checkWhole(caller, 'onFailure.backoffMs', backoffMs),
    action,
    deadLetterTopic: deadLetterTopic === undefined ? undefined : checkTopic(caller, deadLetterTopic),
  };
}

function failureOf(record: ConsumerRecord, cause: unknown): ClientError {
  const { topic, partition, offset } = record;
  if (hasCode(cause, 'DESERIALIZATION_FAILED') && cause.offset === offset) return cause;
  const message = `The handler failed at offset ${offset} of ${nameOf(record)}: ${textOf(cause)}`;
  return new ClientError('HANDLER_FAILED', message, { cause, topic, partition, offset });
}

interface FailureParts {
  readonly settings: ConsumerSettings;
  readonly host: ClientHost;
  readonly cursors: Cursors;
  /** Made on first use. */
  readonly deadLetterProducer: () => Producer;
  readonly fail: (error: unknown) => void;
}

/** What becomes of records whose handler or deserializer threw. */
export class Failures {
  private readonly events: Events<'millrace:failure'>;

  constructor(
    private readonly policy: Policy,
    private readonly parts: FailureParts,
  ) {
    this.events = eventChannel(parts.host.diagnostics, 'millrace:failure');
  }

  /** For the records that the cursor holds. Afterwards they are finished or given back. It never rejects. */
  async handle(cursor: Cursor, error: unknown): Promise<void> {
    const [record] = cursor.held;
    const { settings, host } = this.parts;
    // The failure may come of the rebalance or the close itself, so the next owner tries afresh.
    if (record === undefined || !cursor.isOpen) {
      cursor.giveBack();
      return;
    }
    const { topic, partition, offset } = record;
    const action = this.actionFor(cursor, error);
    this.events.publish({ clientId: settings.clientId, topic, partition, offset, error, action });
    if (action === 'retry') {
      cursor.lastFailure = failureOf(record, error);
      this.retryLater(cursor);
    } else if (action === 'stop') {
      cursor.giveBack();
      this.parts.fail(failureOf(record, error));
    } else {
      const fields = { clientId: settings.clientId, partition: nameOf(cursor), offset, action, cause: textOf(error) };
      host.logger.warn('A record failed for good, and is passed over', fields);
      if (action === 'dead-letter') await this.deadLetter(cursor, record, error);
      cursor.finish();
    }
  }

  private actionFor(cursor: Cursor, error: unknown): 'retry' | Policy['action'] {
    // These aren't the record's fault, and after an unknown commit a retry could write its results twice.
    if (hasCode(error, 'COMMIT_UNKNOWN', 'PRODUCER_FENCED', 'CLOSED')) return 'stop';
    // Every record would fail alike, and be passed over. A topic's refusal may be this record's alone.
    const isShutOut = hasCode(error, 'GROUP_AUTHORIZATION_FAILED', 'TRANSACTIONAL_ID_AUTHORIZATION_FAILED');
    if (isShutOut || isAuthenticationFailure(error)) return 'stop';
    const { retries, action } = this.policy;
    if (cursor.failureCount++ < retries) return 'retry';
    if (action === 'stop' || cursor.held.length === 1) return action;
    cursor.suspectUntil = cursor.held.at(-1)?.offset ?? -1;
    cursor.failureCount = 0;
    return 'retry';
  }

  private retryLater(cursor: Cursor): void {
    const pauseMs = Math.min(this.policy.backoffMs * 2 ** Math.min(cursor.failureCount - 1, 30), LONGEST_BACKOFF_MS);
    cursor.giveBack();
    cursor.retryTimer = this.parts.host.clock.after(pauseMs, () => {
      cursor.retryTimer = undefined;
      this.parts.cursors.offer(cursor);
    });
  }

  /** If it fails, the consumer stops with the record unfinished. */
  private async deadLetter(cursor: Cursor, record: ConsumerRecord, error: unknown): Promise<void> {
    const { topic, partition, offset, timestamp, key, value } = record;
    const origin = {
      topic,
      partition,
      offset,
      timestamp,
      group: this.parts.settings.groupId ?? '',
      error: textOf(error),
    };
    const added = Object.entries(origin).map(([name, fact]) => ({ key: `dead-letter.${name}`, value: String(fact) }));
    try {
      const letter = { topic: this.policy.deadLetterTopic ?? '', key, value, headers: [...record.headers, ...added] };
      await this.parts.deadLetterProducer().send(letter);
    } catch (cause) {
      cursor.giveBack();
      const message = `The record at offset ${offset} of ${nameOf(cursor)} failed (${textOf(error)}), and couldn't be dead-lettered: ${messageOf(cause)}`;
      this.parts.fail(new ClientError('HANDLER_FAILED', message, { cause, topic, partition, offset }));
    }
  }
}
