import { messageOf } from '../../base/millrace-error';
import type { ConsumerRecord, Header } from '../../client/api/common';
import { checkChoice, checkTopic, invalidArgument } from '../../client/arguments';
import { StateFolderError } from '../../ports/key-value-store';
import type { Logger } from '../../ports/logger';
import type { Failure, FailurePolicy, ProcessingOptions } from '../api/processing';
import { StreamsError } from '../streams-error';
import type { Output } from './sink';

const ACTIONS = ['stop', 'skip', 'dead-letter'] as const;
const MAX_MESSAGE_CHARACTERS = 1000;

export const PROCESSING_OPTIONS = ['onDeserializationError', 'onProcessingError', 'deadLetterTopic'] as const;

export function checkProcessingOptions(caller: string, options: ProcessingOptions): void {
  if (options.deadLetterTopic !== undefined) checkTopic(caller, options.deadLetterTopic);
  for (const name of ['onDeserializationError', 'onProcessingError'] as const) {
    const policy = options[name];
    if (policy === undefined || typeof policy === 'function') continue;
    checkChoice(caller, `${name}, unless it is a function,`, policy, ACTIONS);
    if (policy === 'dead-letter' && options.deadLetterTopic === undefined) {
      throw invalidArgument(caller, `${name}: 'dead-letter' needs a deadLetterTopic.`);
    }
  }
}

/** Applies the user's policies in one task. Each method returns if the task may go on. */
export class Failures {
  skippedCount = 0;
  /** Once set, the task is over, even if a processor on the way up catches it. */
  fatal: StreamsError | undefined;

  constructor(
    private readonly options: ProcessingOptions,
    private readonly taskId: string,
    private readonly send: (output: Output) => void,
    private readonly logger: Logger,
  ) {}

  inDeserializing(error: unknown, step: string, record: ConsumerRecord): void {
    this.decide('DESERIALIZATION_FAILED', this.options.onDeserializationError, error, step, record);
  }

  inProcessing(error: unknown, step: string, record: ConsumerRecord | null): void {
    this.decide('PROCESSING_FAILED', this.options.onProcessingError, error, step, record);
  }

  /** No policy applies, since there is no record to pass over. */
  inStarting(error: unknown, step: string): never {
    this.checkNotFatal(error);
    const problem = `${step} couldn't start in task ${this.taskId}: ${messageOf(error)}`;
    throw new StreamsError('PROCESSING_FAILED', problem, { cause: error });
  }

  /** These aren't the record's fault, and skipping would pass over every record. */
  private checkNotFatal(error: unknown): void {
    if (error instanceof StreamsError && error.code === 'NEWER_FORMAT') this.fatal ??= error;
    if (error instanceof StateFolderError)
      this.fatal ??= new StreamsError('STATE_UNUSABLE', error.message, { cause: error });
    if (this.fatal !== undefined) throw this.fatal;
  }

  private decide(
    code: 'DESERIALIZATION_FAILED' | 'PROCESSING_FAILED',
    policy: FailurePolicy = 'stop',
    error: unknown,
    step: string,
    record: ConsumerRecord | null,
  ): void {
    this.checkNotFatal(error);
    const { taskId, options } = this;
    const failure = { error, step, taskId, record };
    const place =
      record === null ? `in task ${taskId}` : `at offset ${record.offset} of ${record.topic}-${record.partition}`;
    const problem = `${step} failed ${place}: ${messageOf(error)}`;
    const stop = (more = ''): StreamsError => (this.fatal = new StreamsError(code, problem + more, { cause: error }));
    let action: unknown;
    try {
      action = typeof policy === 'function' ? policy(failure) : policy;
    } catch (second) {
      throw stop(` (and its policy threw: ${messageOf(second)})`);
    }
    if (action === 'dead-letter' && options.deadLetterTopic !== undefined) {
      this.send(deadLetter(options.deadLetterTopic, failure));
    } else if (action !== 'skip') {
      throw stop(
        action === 'stop' ? '' : ` (and its policy gave neither 'skip', 'stop', nor 'dead-letter' with a topic)`,
      );
    }
    this.skippedCount++;
    this.logger.warn('A record was passed over', { action, problem });
  }
}

/** The headers are named as those of the client's consumer are. */
function deadLetter(topic: string, { error, step, record }: Failure): Output {
  const facts = {
    error: messageOf(error).slice(0, MAX_MESSAGE_CHARACTERS),
    step,
    ...(record && { topic: record.topic, partition: record.partition, offset: record.offset }),
  };
  const added = Object.entries(facts).map(([name, value]): Header => ({
    key: `dead-letter.${name}`,
    value: Buffer.from(String(value)),
  }));
  const headers = [...(record?.headers ?? []), ...added];
  return { topic, key: record?.key ?? null, value: record?.value ?? null, headers };
}
