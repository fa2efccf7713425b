import type { DescribeLogDirsRequest, DescribeLogDirsResponseInput } from '../../protocol/apis/describe-log-dirs';
import { ErrorCode } from '../../protocol/error-codes';
import type { Log } from '../../storage/log';
import type { LogStore } from '../../storage/log-store';
import { AnswersByTopic } from '../answers-by-topic';

type FolderReply = NonNullable<DescribeLogDirsResponseInput['results']>[number];

/** `offsetLag` stays 0. It is how far a log is behind its own watermark, and even a follower's is never past its end. */
export function handleDescribeLogDirs(
  { logs }: { readonly logs: Pick<LogStore, 'describeFolders'> },
  { topics }: DescribeLogDirsRequest,
): DescribeLogDirsResponseInput {
  const wanted = new Map<string, Set<number>>();
  for (const { topic, partitions } of topics ?? []) {
    const indexes = wanted.get(topic) ?? new Set<number>();
    for (const index of partitions) indexes.add(index);
    wanted.set(topic, indexes);
  }
  const isListed = (log: Log): boolean =>
    !log.isOffline && (topics === null || wanted.get(log.topic)?.has(log.partition) === true);
  return {
    results: logs
      .describeFolders()
      .map(({ path, space, logs: held }) =>
        space === undefined
          ? { logDir: path, errorCode: ErrorCode.KAFKA_STORAGE_ERROR }
          : { logDir: path, topics: byTopic(held.filter(isListed)), ...space },
      ),
  };
}

function byTopic(logs: readonly Log[]): FolderReply['topics'] {
  const answers = new AnswersByTopic<{ partitionIndex: number; partitionSize: number }>();
  for (const { topic, partition, sizeBytes } of logs) {
    answers.of({ name: topic }).push({ partitionIndex: partition, partitionSize: sizeBytes });
  }
  return answers.topics;
}
