import { expect, test } from 'vitest';
import { BROKER_RIGHTS_ADVICE } from '../../../src/protocol/internal/broker-rights';
import { allow, createAcls, STANDARD_AUTHORIZER } from '../../support/acls';
import { makeBatch } from '../../support/batches';
import { PATIENTLY, startReplicatedCluster } from '../../support/replicated-cluster';

test('a broker that loses CLUSTER_ACTION is sent no more records, says what it needs, and goes on once it has it', async () => {
  const settings = { 'authorizer.class.name': STANDARD_AUTHORIZER, 'allow.everyone.if.no.acl.found': true };
  const cluster = await startReplicatedCluster({ brokers: 2, settings });
  await cluster.createTopic();
  const client = await cluster.broker(1).connect();
  await client.produce(makeBatch(['copied']));

  // With this first ACL, the cluster is no longer open to everyone.
  await createAcls(client.wire, [allow('ANONYMOUS', 'ALTER CLUSTER')]);
  await client.produce(makeBatch(['withheld']), { acks: 1 });
  const advised = () =>
    cluster
      .broker(2)
      .logger.entries.filter(({ fields }) => JSON.stringify(fields).includes(BROKER_RIGHTS_ADVICE))
      .map(({ message }) => message)
      .sort();
  await expect
    .poll(advised, PATIENTLY)
    .toEqual([expect.stringContaining("Can't copy a partition"), expect.stringContaining("Can't get metadata")]);
  expect((await client.listOffset(-1)).offset).toBe(1);

  await createAcls(client.wire, [allow('ANONYMOUS', 'CLUSTER_ACTION CLUSTER')]);
  await expect.poll(async () => (await client.listOffset(-1)).offset, PATIENTLY).toBe(2);
});
