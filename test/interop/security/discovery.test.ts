import { expect, test } from 'vitest';
import { expectRefusal, runTool } from '../../cli/run-tool';
import { freePort, LOOPBACK } from '../peers/loopback';
import { startMillraceCluster } from '../peers/millrace-cluster';
import { writeStores } from './credentials';

test('with --zookeeper, a tool finds the listener for its protocol, or the one that it is told', async ({
  onTestFinished,
}) => {
  const stores = writeStores();
  onTestFinished(stores.remove);
  const secured = `SSL://${LOOPBACK}:${await freePort()},MUTUAL://${LOOPBACK}:${await freePort()}`;
  const cluster = await startMillraceCluster({
    brokerCount: 1,
    settingsOf: ({ listener }) => ({
      listeners: `${listener},${secured}`,
      'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,SSL:SSL,MUTUAL:SSL',
      'listener.name.mutual.ssl.client.auth': 'required',
      ...stores.brokerSettings,
    }),
  });
  onTestFinished(() => cluster.close());
  await cluster.createTopic('orders');
  const file = stores.file('client.properties', `security.protocol=SSL\nssl.truststore.location=${stores.ours.ca}`);
  const list = ['topics', '--list', '--zookeeper', cluster.zooKeeperConnect, '--command-config', file];

  expect(await runTool(list)).toEqual({ exitCode: 0, stdout: 'orders\n', stderr: '' });
  expectRefusal(await runTool([...list, '--listener', 'mutual']), 'ssl.keystore');
});
