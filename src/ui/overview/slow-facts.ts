import { outcomesOf } from '../../client/admin/outcomes';
import type { Admin } from '../../client/api/admin';
import type { LogDir, Reassignment } from '../../client/api/admin-cluster';
import type { TopicDescription } from '../../client/api/admin-topics';
import type { TopicPartition } from '../../client/api/common';
import { ClientError } from '../../client/client-error';
import { nameOf } from '../../client/partitions';
import type { LogDirRow } from '../api/overview';
import type { Chores } from './chores';
import { identityOf } from './rates';

const TIMEOUT_MS = 15_000;
/** How many samples pass before each is asked for again. */
const EVERY = { logDirs: 5, logDirsInMove: 2, minIsr: 150, minIsrOfAiling: 5, afterRefusal: 30 };
/** Each topic comes with all its settings. */
const SETTINGS_PER_SAMPLE = 100;

interface Disks {
  readonly logDirs: readonly LogDirRow[];
  readonly sizesBytes: ReadonlyMap<string, number>;
}

/** The last answer to one question. */
class Fact<Value> {
  value: Value | undefined;
  /** Why the brokers won't tell. One that doesn't answer is reported as such, so that is no refusal. */
  refusal: string | undefined;
  askedInSample = -Infinity;

  isDue(sample: number, every: number): boolean {
    return sample - this.askedInSample >= (this.refusal === undefined ? every : Math.max(every, EVERY.afterRefusal));
  }

  async learn(sample: number, answer: Promise<Value>): Promise<void> {
    this.askedInSample = sample;
    try {
      this.value = await answer;
      this.refusal = undefined;
    } catch (error) {
      if (!(error instanceof ClientError)) throw error;
      if (error.retriable || error.code === 'UNKNOWN_TOPIC_OR_PARTITION') {
        this.expire();
      } else {
        this.value = undefined;
        this.refusal = error.message;
      }
    }
  }

  expire(): void {
    this.askedInSample = -Infinity;
  }
}

/** What is costly to ask for, may be denied, or passes through the controller: sizes, minimum ISRs and reassignments. */
export class SlowFacts {
  private sample = 0;
  private disks = new Map<number, Fact<Disks>>();
  private minIsrs = new Map<string, Fact<number | null>>();
  private readonly moves = new Fact<readonly Reassignment[]>();
  private readonly changedTopics = new Set<string>();
  private replicaCount = 0;

  constructor(
    private readonly admin: Admin,
    private readonly chores: Chores,
  ) {}

  get reassignments(): readonly Reassignment[] {
    return this.moves.value ?? [];
  }

  get gaps(): string[] {
    const refusalIn = (facts: Iterable<Fact<unknown>>): string | undefined =>
      [...facts].find(({ refusal }) => refusal !== undefined)?.refusal;
    const refusals = {
      'Sizes and disks are not checked.': refusalIn(this.disks.values()),
      'The minimum ISR is not checked for every topic.': refusalIn(this.minIsrs.values()),
      'Reassignments are not shown.': this.moves.refusal,
    };
    return Object.entries(refusals).flatMap(([lack, refusal]) => (refusal === undefined ? [] : `${lack} ${refusal}`));
  }

  logDirsOf(brokerId: number): readonly LogDirRow[] | null {
    return this.disks.get(brokerId)?.value?.logDirs ?? null;
  }

  sizeOf(brokerId: number, partition: TopicPartition): number | null {
    return this.disks.get(brokerId)?.value?.sizesBytes.get(nameOf(partition)) ?? null;
  }

  minIsrOf(topic: TopicDescription): number | null {
    return this.minIsrs.get(identityOf(topic))?.value ?? null;
  }

  /** The next sample asks for the sizes again, and for this topic's settings. */
  expire(topic?: string): void {
    for (const fact of [...this.disks.values(), this.moves]) fact.expire();
    if (topic !== undefined) this.changedTopics.add(topic);
  }

  /** Asks for what is due, and forgets the brokers and topics that have gone. */
  async update(
    topics: readonly TopicDescription[],
    liveIds: readonly number[],
    isWorthAsking: (brokerId: number) => boolean,
  ): Promise<void> {
    const sample = ++this.sample;
    const replicaCount = topics.flatMap(({ partitions }) => partitions.flatMap(({ replicas }) => replicas)).length;
    if (replicaCount !== this.replicaCount) for (const fact of this.disks.values()) if (!fact.refusal) fact.expire();
    this.replicaCount = replicaCount;
    this.disks = new Map(liveIds.map((id) => [id, this.disks.get(id) ?? new Fact()]));
    this.minIsrs = new Map(topics.map(identityOf).map((key) => [key, this.minIsrs.get(key) ?? new Fact()]));

    // A reassignment's progress is told by the sizes.
    const sizesEvery = this.reassignments.length > 0 ? EVERY.logDirsInMove : EVERY.logDirs;
    const jobs = [this.chores.start('settings', () => this.readMinIsrs(topics))];
    for (const [id, fact] of this.disks) {
      if (!isWorthAsking(id) || !fact.isDue(sample, sizesEvery)) continue;
      const read = (): Promise<LogDir[]> => this.admin.describeLogDirs({ brokerIds: [id], timeoutMs: TIMEOUT_MS });
      jobs.push(this.chores.start(`sizes on ${id}`, () => fact.learn(sample, read().then(disksOf))));
    }
    if (this.moves.isDue(sample, 1)) {
      const read = (): Promise<Reassignment[]> => this.admin.listReassignments({ timeoutMs: TIMEOUT_MS });
      jobs.push(this.chores.start('reassignments', () => this.moves.learn(sample, read())));
    }
    await Promise.all(jobs);
  }

  private async readMinIsrs(topics: readonly TopicDescription[]): Promise<void> {
    const due = topics.flatMap((description) => {
      const { topic, partitions } = description;
      const fact = this.minIsrs.get(identityOf(description));
      const isAiling = partitions.some(({ isr, replicas }) => isr.length < replicas.length);
      const isChanged = this.changedTopics.has(topic);
      const isDue = isChanged || fact?.isDue(this.sample, isAiling ? EVERY.minIsrOfAiling : EVERY.minIsr);
      return fact !== undefined && isDue ? [{ topic, fact, urgency: isChanged ? 2 : Number(isAiling) }] : [];
    });
    this.changedTopics.clear();
    const waited = ({ fact }: (typeof due)[number]): number => this.sample - Math.max(0, fact.askedInSample);
    const asked = due
      .sort((one, other) => other.urgency - one.urgency || waited(other) - waited(one))
      .slice(0, SETTINGS_PER_SAMPLE);
    if (asked.length === 0) return;
    const resources = asked.map(({ topic }) => ({ type: 'topic' as const, name: topic }));
    const outcomes = outcomesOf(this.admin.describeConfigs(resources, { timeoutMs: TIMEOUT_MS }));
    const minIsrAt = async (index: number): Promise<number | null> => {
      const outcome = (await outcomes)[index];
      if (outcome?.ok === false) throw outcome.error;
      return Number(outcome?.value.configs['min.insync.replicas']?.value) || null;
    };
    await Promise.all(asked.map(({ fact }, index) => fact.learn(this.sample, minIsrAt(index))));
  }
}

function disksOf(found: readonly LogDir[]): Disks {
  const current = found.flatMap(({ replicas }) => replicas).filter(({ isFuture }) => !isFuture);
  return {
    logDirs: found.map(({ path, isOnline, totalBytes, usableBytes, replicas }) => {
      const sizeBytes = replicas.reduce((sum, replica) => sum + replica.sizeBytes, 0);
      const fullness = totalBytes && usableBytes !== null ? 1 - usableBytes / totalBytes : null;
      return { path, isOnline, usableBytes, fullness, replicaCount: replicas.length, sizeBytes };
    }),
    sizesBytes: new Map(current.map((replica) => [nameOf(replica), replica.sizeBytes])),
  };
}
