import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'node:tls';
import { onTestFinished } from 'vitest';
import type { Settings } from '../../../src/entry/broker-options';
import { nodeHost } from '../../../src/platform/node-host';
import { silentLogger } from '../../../src/ports/logger';
import type { Network } from '../../../src/ports/network';
import { createTopicsApi } from '../../../src/protocol/apis/create-topics';
import { incrementalAlterConfigsApi } from '../../../src/protocol/apis/incremental-alter-configs';
import { RpcClient, RpcFailure } from '../../../src/rpc/rpc-client';
import { newAuthority, type Leaf } from '../../support/certificates';
import { brokerResource, Operation } from '../../support/config-requests';
import { type LogEntry } from '../../support/recording-logger';
import { temporaryFolder } from '../../support/temporary-folder';
import { startTestBroker } from '../../support/test-broker';

export const BOTH = 'PLAINTEXT://127.0.0.1:0,SSL://127.0.0.1:0';
export const LOCATION = 'listener.name.ssl.ssl.keystore.location';
export const ca = newAuthority();

export const fingerprintOf = ({ certificate }: Leaf) => new X509Certificate(certificate).fingerprint256;
export const said = (entries: LogEntry[], level: string) =>
  JSON.stringify(entries.filter((entry) => entry.level === level));

export async function secureBroker(settings: Settings = {}) {
  const folder = temporaryFolder();
  const save = (name: string, content: string | Buffer) => {
    writeFileSync(join(folder, 'new'), content);
    renameSync(join(folder, 'new'), join(folder, name));
    return join(folder, name);
  };
  const first = ca.issue();
  const broker = await startTestBroker({
    listeners: BOTH,
    'ssl.keystore.location': save('keys', first.keyStore('hunter2')),
    'listener.name.ssl.ssl.keystore.password': 'hunter2',
    'ssl.truststore.location': save('trust', ca.certificate),
    ...settings,
  });
  const { port } = broker.listeners[1]!;
  const host = nodeHost({ logger: silentLogger, dataPath: 'portable' });
  return {
    ...broker,
    first,
    save,
    async shown() {
      const socket = connect({ host: '127.0.0.1', port, ca: ca.certificate });
      await once(socket, 'secureConnect');
      const { fingerprint256 } = socket.getPeerCertificate();
      socket.destroy();
      return fingerprint256;
    },
    /** Gives a call that tries to create a topic, and gives the error code or why the connection failed. */
    creatorAs(leaf?: Leaf) {
      const context = host.tls.load({
        keyStore: leaf && { parts: [{ setting: 'key', content: leaf.key + leaf.chain }] },
        trustStore: { parts: [{ setting: 'ca', content: ca.certificate }] },
      });
      const network: Network = {
        listen: (options, accept) => host.network.listen(options, accept),
        connect: (address, events) => host.network.connect(address, events, undefined, context),
      };
      const client = new RpcClient(
        { host: '127.0.0.1', port },
        { clientId: 'test', maxResponseBytes: 1e6 },
        { ...host, network },
      );
      onTestFinished(() => client.close());
      return async () => {
        const topics = [{ name: 'orders', numPartitions: 1, replicationFactor: 1 }];
        const reply = await client.request(createTopicsApi, 7, { topics, validateOnly: true }, 30_000);
        return reply instanceof RpcFailure ? reply.reason : reply.topics[0]!.errorCode;
      };
    },
    async alter(changes: Record<string, string | null>, { name = String(broker.id), validateOnly = false } = {}) {
      const configs = Object.entries(changes).map(([name, value]) => ({
        name,
        value,
        configOperation: value === null ? Operation.DELETE : Operation.SET,
      }));
      const request = { resources: [{ ...brokerResource(name), configs }], validateOnly };
      return (await (await broker.connect()).send(incrementalAlterConfigsApi, 1, request)).responses[0]!.errorMessage;
    },
  };
}
