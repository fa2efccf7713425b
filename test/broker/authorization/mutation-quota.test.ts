import { expect, test } from 'vitest';
import { alterClientQuotasApi } from '../../../src/protocol/apis/alter-client-quotas';
import { createPartitionsApi } from '../../../src/protocol/apis/create-partitions';
import { createTopicsApi } from '../../../src/protocol/apis/create-topics';
import { deleteTopicsApi } from '../../../src/protocol/apis/delete-topics';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { quotaChange } from '../../support/access-changes';
import { createAcls, deny, STANDARD_AUTHORIZER } from '../../support/acls';
import { startReplicatedCluster } from '../../support/replicated-cluster';

test("the quota on changes to topics doesn't tell whether a hidden one exists", async () => {
  const settings = { 'authorizer.class.name': STANDARD_AUTHORIZER, 'allow.everyone.if.no.acl.found': true };
  const cluster = await startReplicatedCluster({ brokers: 1, settings });
  await cluster.createTopic('hidden-present');
  const { wire } = await cluster.broker(1).connect();
  // One partition uses it up.
  const entries = [quotaChange({ 'client-id': null }, { controller_mutation_rate: 0.05 })];
  expect((await wire.send(alterClientQuotasApi, 1, { entries })).entries).toMatchObject([{ errorCode: 0 }]);
  await createAcls(wire, [deny('*', 'ALL TOPIC hidden-…'), deny('*', 'ALL CLUSTER')]);

  const names = ['hidden-present', 'hidden-absent', 'hidden-last'];
  const deleted = await wire.send(deleteTopicsApi, 5, { topicNames: names });
  const grown = await wire.send(createPartitionsApi, 3, {
    topics: names.map((name) => ({ name, count: 2, assignments: null })),
  });
  const created = await wire.send(createTopicsApi, 7, {
    topics: names.map((name) => ({ name, numPartitions: 1, replicationFactor: 1 })),
  });
  expect(
    [deleted.responses, grown.results, created.topics].map((list) => list.map(({ errorCode }) => errorCode)),
  ).toEqual(Array(3).fill(names.map(() => ErrorCode.TOPIC_AUTHORIZATION_FAILED)));
});
