import { expect, onTestFinished, test, vi } from 'vitest';
import { Readiness } from '../../src/broker/monitoring/readiness';
import { Broker } from '../../src/broker/broker';
import { launchCluster } from '../../src/entry/one-process-cluster';
import { EmbeddedStore } from '../../src/metadata/embedded/embedded-store';
import { nodeHost } from '../../src/platform/node-host';
import type { MetadataSession, MetadataStore } from '../../src/ports/metadata-store';
import { LogStore } from '../../src/storage/log-store';
import { freePort } from '../interop/peers/loopback';
import { makeBatch } from '../support/batches';
import { brokerSettings } from '../support/broker-settings';
import { FakeClock } from '../support/fake-clock';
import { FakeDisk } from '../support/fake-disk';
import { connectRecordClient } from '../support/record-client';
import { recordingLogger } from '../support/recording-logger';
import { get, metricsPortOf, MONITORED, scrape } from '../support/scrapes';
import { temporaryFolder } from '../support/temporary-folder';
import { startTestBroker } from '../support/test-broker';

function startOn(disk: FakeDisk, store?: MetadataStore) {
  const logger = recordingLogger();
  const settings = brokerSettings({ ...MONITORED, listeners: 'PLAINTEXT://127.0.0.1:0', 'log.dirs': '/data' });
  const started = Broker.start(settings, { ...nodeHost({ logger, dataPath: 'tuned' }), disk }, store && { store });
  onTestFinished(async () => (await started).close());
  const ask = (path: string) => get(metricsPortOf({ logger }), path);
  const untilState = async (state: string) => {
    await expect.poll(() => ask('/readyz')).toEqual({ status: state === 'ready' ? 200 : 503, text: `${state}\n` });
    expect(await ask('/healthz')).toEqual({ status: 200, text: 'ok\n' });
    expect(await scrape({ logger })).toMatchObject({ [`broker_state{state="${state}"}`]: 1 });
  };
  return { started, ask, untilState };
}

test('a broker is alive but not ready while it recovers and while it stops', async () => {
  const disk = new FakeDisk();
  const { open } = LogStore;
  let recover!: () => void;
  const recovered = new Promise<void>((resolve) => (recover = resolve));
  vi.spyOn(LogStore, 'open').mockImplementation((...parts) => recovered.then(() => open.apply(LogStore, parts)));
  const { started, ask, untilState } = startOn(disk);
  await untilState('recovering');
  recover();
  await untilState('ready');

  const broker = await started;
  const client = await connectRecordClient(broker.listeners[0]!.port);
  await client.createTopic();
  await client.produce(makeBatch(['a']));
  const lastSync = disk.holdSyncs('orders-0');
  const closed = broker.close();
  await untilState('stopping');
  lastSync.release();
  await closed;
  await expect(ask('/healthz')).rejects.toThrow();
});

test('a broker is not ready before it reaches its store, nor while it has lost it', async () => {
  const store = new EmbeddedStore();
  onTestFinished(() => store.close());
  let reconnect!: () => void;
  const disconnect = () => new Promise<void>((resolve) => (reconnect = resolve));
  let connected = disconnect();
  let session!: MetadataSession;
  const openSession = () => connected.then(async () => (session = await store.openSession()));
  const { untilState } = startOn(new FakeDisk(), { openSession, close: () => store.close() });
  await untilState('starting');
  reconnect();
  await untilState('ready');
  connected = disconnect();
  await session.close();
  await untilState('cut-off');
  reconnect();
  await untilState('ready');
});

test('an election leaves a broker ready, but neither a long silence of the controller nor a lost registration does', async () => {
  const clock = new FakeClock();
  const brokers = new Map([[1, { epoch: 5 }]]);
  const cluster = { image: { brokers } as never, brokerEpoch: 5, hasSession: true, hasController: false };
  const readiness = new Readiness(1, 6000, clock);
  readiness.serve(cluster);
  await clock.advance(12_000);
  expect(readiness.state).toBe('ready');
  await clock.advance(1);
  expect(readiness.state).toBe('cut-off');
  cluster.hasController = true;
  expect(readiness.state).toBe('ready');
  brokers.delete(1);
  expect(readiness.state).toBe('cut-off');
});

test('nothing is served unless the setting asks, and a port in use or a bad address is named', async () => {
  const plain = await startTestBroker();
  expect(metricsPortOf(plain)).toBeNaN();
  await expect(startTestBroker({ 'millrace.metrics.listener': `127.0.0.1:${plain.port}` })).rejects.toThrow(
    /Can't listen on 127.0.0.1:\d+ .*EADDRINUSE.*millrace.metrics.listener/,
  );
  for (const address of ['9404', 'http://localhost:9404', 'localhost:70000']) {
    expect(() => brokerSettings({ 'millrace.metrics.listener': address })).toThrow('must be host:port');
  }
});

test('brokers in one process take the ports that follow the one given', async () => {
  const store = new EmbeddedStore();
  onTestFinished(() => store.close());
  const launch = async () => {
    const port = await freePort();
    const settings = [{ name: 'millrace.metrics.listener', value: `127.0.0.1:${port}`, origin: 'test' }];
    const plan = { brokerCount: 2, settings, folder: temporaryFolder(), firstPort: 0 };
    const cluster = await launchCluster(plan, store, recordingLogger());
    onTestFinished(() => cluster.close());
    return port;
  };
  // The next port may be in use.
  const port = await launch().catch(launch).catch(launch);
  expect((await get(port + 1, '/metrics')).text).toContain('broker_id="2"');
});
