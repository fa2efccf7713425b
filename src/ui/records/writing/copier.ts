import { messageOf } from '../../../base/millrace-error';
import { outcomesOf, successesOf } from '../../../client/admin/outcomes';
import type { TopicDescription } from '../../../client/api/admin-topics';
import type { ConsumerRecord } from '../../../client/api/common';
import type { Producer } from '../../../client/api/producer';
import { hasCode } from '../../../client/client-error';
import type { RedriveAsk } from '../../api/records';
import { Refusal } from '../../server/refusal';
import { originOf } from '../origin';
import { BATCH_BYTES } from './producing';
import type { TimedCluster } from '../record-times';
import { leaderlessRefusal, partitionForCopy, targetsOf } from './targets';
import { bytesOf } from '../walk';

/** A round stays within this many offsets, which bounds what a cursor must remember after a failure. */
export const ROUND_OFFSETS = 1000;
const BATCH_HEADER_ROOM_BYTES = 128;

interface Round {
  readonly sent: readonly number[];
  readonly leftOut: readonly number[];
  /** In the order of their offsets. */
  readonly failures: readonly { readonly offset: number; readonly message: string; readonly isDoubtful: boolean }[];
}

export async function openCopier(cluster: TimedCluster, producer: Producer, ask: RedriveAsk): Promise<Copier> {
  const targets = await targetsOf(cluster, ask.confirmedTopics, ask.topic);
  const resources = [...targets.keys()].map((name) => ({ type: 'topic', name }) as const);
  // The ACLs may keep a topic's settings from us, and then its limit is taken to be a usual one.
  const described = await outcomesOf(cluster.admin.describeConfigs(resources, { timeoutMs: cluster.times.describeMs }));
  const maxBatchBytes = new Map<string, number>();
  for (const { resource, configs } of successesOf(described)) {
    const limit = Number(configs['max.message.bytes']?.value ?? Infinity);
    if (resource.type === 'topic' && limit < BATCH_BYTES) maxBatchBytes.set(resource.name, limit);
  }
  return new Copier(producer, ask.toTopic, targets, maxBatchBytes);
}

/**
 * Sends copies in rounds, each with at most one batch for a partition. A broker stores all of a batch or none, so no
 * record gets ahead of one that failed.
 */
export class Copier {
  constructor(
    private readonly producer: Producer,
    private readonly toTopic: string | null,
    private readonly targets: ReadonlyMap<string, TopicDescription | Refusal>,
    private readonly maxBatchBytes: ReadonlyMap<string, number>,
  ) {}

  /** Takes as many as fit from the first on, and at least one. It never rejects. */
  async sendRound(records: readonly ConsumerRecord[]): Promise<Round> {
    const [sent, leftOut]: [number[], number[]] = [[], []];
    const failures: Round['failures'][number][] = [];
    const fail = (offset: number, error: unknown): void => {
      const isDoubtful = hasCode(error, 'TIMED_OUT', 'CLOSED', 'UNKNOWN_SERVER_ERROR');
      failures.push({ offset, message: messageOf(error), isDoubtful });
    };
    const sends: Promise<unknown>[] = [];
    const batchBytes = new Map<string, number>();
    const endOffset = (records[0]?.offset ?? 0) + ROUND_OFFSETS;
    for (const record of records) {
      const { offset, key, value, headers } = record;
      if (offset >= endOffset) break;
      const route = this.routeOf(record);
      if (route === undefined) {
        leftOut.push(offset);
        continue;
      }
      if (route instanceof Refusal) {
        fail(offset, route);
        break;
      }
      const batch = `${route.topic} ${route.partition}`;
      const bytes = (batchBytes.get(batch) ?? BATCH_HEADER_ROOM_BYTES) + bytesOf(record);
      if (batchBytes.has(batch) && bytes > (this.maxBatchBytes.get(route.topic) ?? BATCH_BYTES)) break;
      batchBytes.set(batch, bytes);
      sends.push(
        this.producer.send({ ...route, key, value, headers }).then(
          () => sent.push(offset),
          (error: unknown) => fail(offset, error),
        ),
      );
    }
    await Promise.all(sends);
    failures.sort((one, other) => one.offset - other.offset);
    return { sent, leftOut, failures };
  }

  /** Undefined for a record whose destination wasn't confirmed. */
  private routeOf(record: ConsumerRecord): { topic: string; partition: number } | Refusal | undefined {
    const target = this.targets.get(this.toTopic ?? originOf(record)?.topic ?? '');
    if (target === undefined || target instanceof Refusal) return target;
    const partition = partitionForCopy(record, target);
    return leaderlessRefusal(target, partition) ?? { topic: target.topic, partition };
  }
}
