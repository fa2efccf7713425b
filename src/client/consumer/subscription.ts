import { isInternalTopic } from '../../protocol/internal-topics';
import { ErrorCode, isRetriable } from '../../protocol/error-codes';
import type { TopicPartition } from '../api/common';
import { checkArray, checkTopic, invalidArgument } from '../arguments';
import { brokerError, type ClientError } from '../client-error';
import type { Cluster } from '../cluster/cluster';

function isPattern(topic: unknown): topic is RegExp {
  return Object.prototype.toString.call(topic) === '[object RegExp]';
}

/** The topics that a consumer wants. Patterns are matched here, so they mean the same under both group protocols. */
export class Subscription {
  /** Sorted. It is another array only when it has changed. */
  topics: readonly string[];
  private readonly named: readonly string[];
  private readonly patterns: readonly RegExp[];

  constructor(
    caller: string,
    wanted: readonly (string | RegExp)[],
    private readonly excludesInternal: boolean,
  ) {
    if (checkArray(caller, 'topics', wanted).length === 0) throw invalidArgument(caller, "topics can't be empty.");
    this.named = [...new Set(wanted.filter((topic) => !isPattern(topic)).map((topic) => checkTopic(caller, topic)))];
    // With g or y, a match would depend on the one before it.
    this.patterns = wanted.filter(isPattern).map(({ source, flags }) => new RegExp(source, flags.replace(/[gy]/g, '')));
    this.topics = this.named.toSorted();
  }

  covers(topic: string): boolean {
    if (this.named.includes(topic)) return true;
    return !(this.excludesInternal && isInternalTopic(topic)) && this.patterns.some((pattern) => pattern.test(topic));
  }

  watch(cluster: Cluster): void {
    cluster.watch(this.named);
    if (this.patterns.length > 0) cluster.watchAll();
  }

  update(cluster: Cluster): void {
    const matching = this.patterns.length > 0 ? [...cluster.topics.keys()].filter((topic) => this.covers(topic)) : [];
    const topics = [...new Set([...this.named, ...matching])].sort();
    if (topics.join() !== this.topics.join()) this.topics = topics;
  }

  /** Why a named topic can't be read, if one can't. It is retriable if the topic may yet appear. */
  problem(cluster: Cluster): ClientError | undefined {
    const problems = this.named
      .map((topic) => ({
        topic,
        errorCode: cluster.topics.get(topic)?.errorCode ?? ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
      }))
      .filter(({ errorCode }) => errorCode !== ErrorCode.NONE);
    const { topic, errorCode } = problems.find((each) => !isRetriable(each.errorCode)) ?? problems[0] ?? {};
    return errorCode === undefined ? undefined : brokerError(errorCode, `subscribe to ${String(topic)}`, { topic });
  }

  partitions(cluster: Cluster): TopicPartition[] {
    return this.topics.flatMap(
      (topic) => cluster.topics.get(topic)?.partitions.map((_, partition) => ({ topic, partition })) ?? [],
    );
  }
}
