import { findCoordinatorApi } from '../../../src/protocol/apis/find-coordinator';
import { initProducerIdApi } from '../../../src/protocol/apis/init-producer-id';
import { listGroupsApi } from '../../../src/protocol/apis/list-groups';
import { offsetFetchApi } from '../../../src/protocol/apis/offset-fetch';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { upTo } from '../../support/up-to';
import { inLatestVersion, play } from './script';
import { createTopic, MARKER_TOPIC } from './topic-steps';
import { startProducer } from './transaction-steps';

/** Both brokers run with these. */
export const SHARED_SETTINGS = {
  'group.consumer.min.heartbeat.interval.ms': 50,
  'group.consumer.min.session.timeout.ms': 100,
  'group.initial.rebalance.delay.ms': 0,
  'group.min.session.timeout.ms': 100,
  // The scripts' records carry a fixed time, long past.
  'log.retention.hours': 1_000_000,
  'offsets.topic.num.partitions': 2,
  'offsets.topic.replication.factor': 1,
  'transaction.abort.timed.out.transaction.cleanup.interval.ms': 100,
  'transaction.state.log.num.partitions': 1,
};

const isReady = ({ errorCode }: { errorCode: number }) => errorCode === ErrorCode.NONE;

const warmUp = inLatestVersion(findCoordinatorApi, 'warm-up', async (s) => {
  await createTopic(s, MARKER_TOPIC);
  const groupIds = upTo(SHARED_SETTINGS['offsets.topic.num.partitions']).map(String);
  await s.until(findCoordinatorApi, { coordinatorKeys: groupIds }, (reply) => reply.coordinators.every(isReady));
  const groups = groupIds.map((groupId) => ({ groupId }));
  await s.until(offsetFetchApi, { groups }, (reply) => reply.groups.every(isReady));
  await s.until(listGroupsApi, {}, isReady);
  await s.until(initProducerIdApi, { transactionalId: null }, isReady);
  await startProducer(s, 'warm-up', 2);
});

/** Has a broker set up what it sets up on first use, so that no script depends on being the first. */
export async function prepareBroker(port: number) {
  await play(warmUp, findCoordinatorApi.maxVersion, port, '');
}
