import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { Client } from '../../../src/entry/client';
import { startCluster, type TestCluster } from '../../../src/testing/start-cluster';
import { KafkaProxy } from '../../client/support/kafka-proxy';
import { runTool } from '../run-tool';

const SETTINGS = { 'offsets.topic.num.partitions': 3, 'transaction.state.log.num.partitions': 3 };

/** One cluster for a file's tests of `tool`. A command is a line, which is split at blanks, and then whole arguments. */
export function toolCluster(tool: string, brokers = 1, settings: Record<string, string | boolean> = {}) {
  let cluster: TestCluster;
  let client: Client;
  beforeAll(async () => {
    cluster = await startCluster({ brokers, settings: { ...SETTINGS, ...settings } });
    client = new Client({ bootstrapServers: cluster.bootstrapServers, retryBackoffMs: 5 });
  });
  afterAll(async () => {
    await client?.close({ timeoutMs: 0 });
    await cluster?.close();
  });
  const runAt = (servers: string[], line: string, more: string[]) =>
    runTool([tool, '--bootstrap-server', servers.join(), ...line.split(' '), ...more]);
  const run = (line: string, ...more: string[]) => runAt(cluster.bootstrapServers, line, more);
  return {
    run,
    json: async (line: string, ...more: string[]) => JSON.parse((await run(line, ...more, '--json')).stdout),
    client: () => client,
    address: () => cluster.bootstrapServers.join(),
    /** For a test that changes what the brokers answer. */
    async proxied() {
      const proxy = await KafkaProxy.before(cluster.bootstrapServers);
      onTestFinished(() => proxy.close());
      return { proxy, run: (line: string, ...more: string[]) => runAt(proxy.bootstrapServers, line, more) };
    },
  };
}
