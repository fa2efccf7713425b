import { expect, onTestFinished, test } from 'vitest';
import { describeClusterApi } from '../../../src/protocol/apis/describe-cluster';
import { BrokerCluster } from '../peers/broker-cluster';
import { startKafkaCluster } from '../peers/kafka-cluster';
import { startMillraceCluster } from '../peers/millrace-cluster';
import { SHARED_SETTINGS } from './brokers';
import { playOnCluster } from './cluster-script';
import { claimsOf, explains, mismatchesOf } from './comparison';
import { clusterDifferences } from './differences';
import { inLatestVersion, play } from './script';

const SETTINGS = { ...SHARED_SETTINGS, 'auto.leader.rebalance.enable': false };

async function observe(cluster: BrokerCluster) {
  onTestFinished(() => cluster.close());
  await cluster.untilWhole();
  const script = inLatestVersion(describeClusterApi, 'three brokers', (s) => playOnCluster(s, cluster));
  return (await play(script, describeClusterApi.maxVersion, cluster.broker(1).port, '')).observations;
}

test('three Millrace brokers answer as three Kafka nodes do', { timeout: 600_000 }, async () => {
  const millrace = await startMillraceCluster({ settings: SETTINGS });
  const ours = await observe(millrace);
  await millrace.close();
  const theirs = await observe(new BrokerCluster((await startKafkaCluster(3, SETTINGS)).brokers));

  expect(theirs).not.toEqual([]);
  const mismatches = mismatchesOf(theirs, ours).map((mismatch) => ({ script: '', version: 0, ...mismatch }));
  expect(mismatches.filter((mismatch) => !clusterDifferences.some((each) => explains(each, mismatch)))).toEqual([]);
  const claims = clusterDifferences.flatMap(claimsOf);
  expect(claims.filter((claim) => !mismatches.some((mismatch) => explains(claim, mismatch)))).toEqual([]);
});
