import { apiVersionsApi } from '../../protocol/apis/api-versions';
import { describeLogDirsApi, type DescribeLogDirsResponse } from '../../protocol/apis/describe-log-dirs';
import { ErrorCode } from '../../protocol/error-codes';
import type { ClusterDescription, LogDir } from '../api/admin-cluster';
import type { PartitionSelection } from '../api/admin-topics';
import type { Optional } from '../api/common';
import { SOFTWARE } from '../cluster/broker-versions';
import type { BrokerLink } from '../cluster/broker-link';
import { byTopic, comparePartitions } from '../partitions';
import { checkBrokerIds } from './admin-arguments';
import type { Call } from './call';
import { askOne } from './errand';
import { askBrokers, askEveryBroker } from './every-broker';
import { failuresOf, successesOf, valuesOf } from './outcomes';
import { metadataAt, toAnyBroker } from './routes';
import { orNull, select } from './selection';

/** Features may have changed since the connection was made, so they are asked for again, which takes a name. */

export function describeCluster(call: Call): Promise<ClusterDescription> {
  return askOne(call, { doing: 'describe the cluster', route: toAnyBroker }, async (link) => {
    const [metadata, versions] = await Promise.all([metadataAt(link, []), link.request(apiVersionsApi, SOFTWARE)]);
    const brokers = metadata.brokers.map(({ nodeId, host, port, rack }) => ({ id: nodeId, host, port, rack }));
    const value = {
      clusterId: metadata.clusterId,
      controllerId: orNull(metadata.controllerId),
      brokers: brokers.sort((left, right) => left.id - right.id),
      features: Object.fromEntries(versions.finalizedFeatures.map((each) => [each.name, each.maxVersionLevel])),
    };
    return { errorCode: metadata.errorCode || versions.errorCode, value };
  });
}

export async function describeLogDirs(
  call: Call,
  options: Optional<{ brokerIds: readonly number[]; partitions: PartitionSelection }>,
): Promise<LogDir[]> {
  const ids = options.brokerIds === undefined ? undefined : checkBrokerIds(call.name, 'brokerIds', options.brokerIds);
  const selected = options.partitions === undefined ? null : await select(call, options.partitions);
  const topics =
    selected &&
    byTopic(successesOf(selected), ({ partition }) => partition).map(({ name, partitions }) => ({
      topic: name,
      partitions,
    }));
  const question = async (link: BrokerLink, brokerId: number): Promise<{ errorCode: number; value: LogDir[] }> => {
    const { errorCode, results } = await link.request(describeLogDirsApi, { topics });
    return { errorCode, value: results.map((result) => logDirOf(brokerId, result)) };
  };
  const doing = 'describe the log folders of';
  const found = await (ids === undefined
    ? askEveryBroker(call, doing, question)
    : askBrokers(call, doing, ids, question));
  return valuesOf([...found, ...failuresOf(selected ?? [])]);
}

function logDirOf(brokerId: number, result: DescribeLogDirsResponse['results'][number]): LogDir {
  const replicas = result.topics.flatMap(({ name, partitions }) =>
    partitions.map((each) => ({
      topic: name,
      partition: each.partitionIndex,
      sizeBytes: each.partitionSize,
      offsetLag: each.offsetLag,
      isFuture: each.isFutureKey,
    })),
  );
  return {
    brokerId,
    path: result.logDir,
    isOnline: result.errorCode === ErrorCode.NONE,
    totalBytes: orNull(result.totalBytes),
    usableBytes: orNull(result.usableBytes),
    replicas: replicas.sort(comparePartitions),
  };
}
