import { onTestFinished } from 'vitest';
import { startBroker } from '../../src/entry/broker';
import type { Settings } from '../../src/entry/broker-options';
import { recordingLogger } from './recording-logger';
import { temporaryFolder } from './temporary-folder';
import { WireClient } from './wire-client';

/** A real broker in this process, on a free port and in a temporary folder. All of it ends with the test. */
export async function startTestBroker(initialSettings: Settings = {}) {
  const folder = temporaryFolder();
  const logger = recordingLogger();
  let settings: Settings = { listeners: 'PLAINTEXT://127.0.0.1:0', 'log.dir': folder, ...initialSettings };
  let running = await startBroker({ settings, logger });
  onTestFinished(() => running.close());

  const bound = running.listeners.map(
    ({ name, host, port }) => `${name}://${host.includes(':') ? `[${host}]` : host}:${port}`,
  );
  settings = { ...settings, listeners: bound };
  const port = running.listeners[0]!.port;

  return {
    folder,
    logger,
    port,
    id: running.id,
    clusterId: running.clusterId,
    listeners: running.listeners,
    bootstrapServers: running.bootstrapServers,
    /** A connection to the first listener. */
    async connect() {
      const client = await WireClient.connect(port);
      onTestFinished(() => client.close());
      return client;
    },
    stop: () => running.close(),
    /** On the same folder and ports, whether or not it was stopped first. */
    async restart(changedSettings: Settings = {}) {
      await running.close();
      settings = { ...settings, ...changedSettings };
      running = await startBroker({ settings, logger });
    },
  };
}

export type TestBroker = Awaited<ReturnType<typeof startTestBroker>>;
