import type { DescribeLogDirsRequest, DescribeLogDirsResponseInput } from '../../protocol/apis/describe-log-dirs';
import { ErrorCode } from '../../protocol/error-codes';
import type { Log } from '../../storage/log';
import type { LogStore } from '../../storage/log-store';

type FolderReply = NonNullable<DescribeLogDirsResponseInput['results']>[number];

export function handleDescribeLogDirs(
  { logs }: { readonly logs: Pick<LogStore, 'describeFolders'> },
  { topics }: DescribeLogDirsRequest,
): DescribeLogDirsResponseInput {
  const wanted = new Set(topics?.flatMap(({ topic, partitions }) => partitions.map((index) => `${index} ${topic}`)));
  const isListed = (log: Log): boolean =>
    !log.isOffline && (topics === null || wanted.has(`${log.partition} ${log.topic}`));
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
  const partitionsByTopic = new Map<string, { partitionIndex: number; partitionSize: number }[]>();
  for (const { topic, partition, sizeBytes } of logs) {
    const partitions = partitionsByTopic.get(topic) ?? [];
    partitions.push({ partitionIndex: partition, partitionSize: sizeBytes });
    partitionsByTopic.set(topic, partitions);
  }
  return [...partitionsByTopic].map(([name, partitions]) => ({ name, partitions }));
}
