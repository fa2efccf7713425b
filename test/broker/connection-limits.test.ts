import { expect, onTestFinished, test, vi } from 'vitest';
import { ConnectionGate } from '../../src/broker/limits/connection-gate';
import { QuotaRules } from '../../src/broker/limits/quota-rules';
import type { Settings } from '../../src/entry/broker-options';
import { apiVersionsApi } from '../../src/protocol/apis/api-versions';
import { ErrorCode } from '../../src/protocol/error-codes';
import type { Admission } from '../../src/rpc/rpc-limits';
import { answerAtOnce, heartbeat, testServer } from '../rpc/server-rig';
import { brokerSettings } from '../support/broker-settings';
import { brokerResource, editConfigs } from '../support/config-requests';
import { FakeClock } from '../support/fake-clock';
import { startTestBroker } from '../support/test-broker';
import { WireClient } from '../support/wire-client';

/** Undefined if the broker closes it. */
async function tryConnecting(port: number) {
  const client = await WireClient.connect(port);
  onTestFinished(() => client.close());
  return client.send(apiVersionsApi, 0, {}).then(
    () => client,
    () => undefined,
  );
}

function gateWith(settings: Settings) {
  const clock = new FakeClock();
  const listeners = new Map([['SLOW', { maxConnections: Infinity, maxCreationRate: 1 }]]);
  const parts = { settings: { broker: brokerSettings(settings) }, listeners, peerListenerName: 'BROKERS' };
  const gate = new ConnectionGate({ ...parts, windows: { count: 2, sizeMs: 1000 }, clock });
  /** The delay of each, or why it was refused. */
  const admit = (count: number, address = '10.0.0.1', listenerName = 'CLIENTS') =>
    Array.from({ length: count }, () => gate.admit(listenerName, address)).map((outcome) =>
      typeof outcome === 'string' ? outcome : outcome.delayMs,
    );
  return { clock, gate, admit };
}

test('a full broker refuses clients, lets a broker in for the idlest of them, and has room when one leaves', async () => {
  const broker = await startTestBroker({
    listeners: 'CLIENTS://127.0.0.1:0,FEW://127.0.0.1:0,BROKERS://127.0.0.1:0',
    'listener.security.protocol.map': 'CLIENTS:PLAINTEXT,FEW:PLAINTEXT,BROKERS:PLAINTEXT',
    'inter.broker.listener.name': 'BROKERS',
    'max.connections': 3,
    'listener.name.few.max.connections': 1,
  });
  const [clients, few, brokers] = broker.listeners.map(({ port }) => port);
  const idlest = (await tryConnecting(few))!;
  expect(await tryConnecting(few)).toBeUndefined();
  const [leaving, admin] = [(await tryConnecting(clients))!, (await tryConnecting(clients))!];
  expect(await tryConnecting(clients)).toBeUndefined();
  expect(broker.logger.entries.at(-1)).toMatchObject({ level: 'warn', fields: { limit: 'max.connections' } });

  expect(await tryConnecting(brokers)).toBeDefined();
  await idlest.closed;
  await leaving.close();
  await vi.waitFor(async () => expect(await tryConnecting(clients)).toBeDefined());
  expect(await tryConnecting(clients)).toBeUndefined();
  expect(await editConfigs(admin, brokerResource(''), ['max.connections', '4'])).toBe(ErrorCode.NONE);
  expect(await tryConnecting(clients)).toBeDefined();
});

test("an address has its limit or its override, and its clients can't lock its broker out", () => {
  const overrides = '10.0.0.2:3, [0:0:0:0:0:0:0:1]:0';
  const { gate, admit } = gateWith({ 'max.connections.per.ip': 1, 'max.connections.per.ip.overrides': overrides });
  const FULL = 'max.connections.per.ip';
  const first = gate.admit('CLIENTS', '10.0.0.1') as Admission;
  expect([admit(1), admit(4, '10.0.0.2'), admit(1, '::1')]).toEqual([[FULL], [0, 0, 0, FULL], [FULL]]);
  expect(admit(2, '10.0.0.1', 'BROKERS')).toEqual([0, FULL]);
  first.release();
  expect(admit(2)).toEqual([0, FULL]);
});

test.each([
  ['db.example:5', 'Host names are not looked up'],
  ['10.0.0.1', 'such as 10.0.0.7:500'],
])('the override %s is refused with advice', (text, advice) => {
  expect(() => brokerSettings({ 'max.connections.per.ip.overrides': text })).toThrow(advice);
});

test("new connections are spread out to the broker's and the listener's rate, but never a broker's", async () => {
  const { admit, clock } = gateWith({ 'max.connection.creation.rate': 2 });
  expect(admit(4)).toEqual([0, 0, 500, 1000]);
  expect(admit(19).slice(-2)).toEqual([10_000, 'max.connection.creation.rate']);
  expect(admit(3, '10.0.0.1', 'BROKERS')).toEqual([0, 0, 0]);
  await clock.advance(2000);
  expect(admit(2, '10.0.0.1', 'SLOW')).toEqual([0, 1000]);
});

test("past an address's own rate its connections wait up to a second, and then are refused", () => {
  const { admit, gate } = gateWith({});
  const quota = (ip: string | null, rate: number) => ({ entity: { ip }, values: new Map([['rate', rate]]) });
  gate.addressRates = new QuotaRules([quota(null, 1), quota('::ffff:10.0.0.2', 100)], 'rate');
  expect(admit(3)).toEqual([0, 1000, 'connection_creation_rate']);
  expect([admit(1, '10.0.0.3'), admit(3, '10.0.0.2')]).toEqual([[0], [0, 0, 0]]);
});

test('a connection that is let in late is answered late', async () => {
  const gate = { admit: () => ({ delayMs: 300, displaces: false, release: vi.fn() }) };
  const { connect, clock } = testServer(answerAtOnce, { limits: { gate } });
  const { receive, writes } = connect();
  receive(heartbeat(1));
  await clock.advance(299);
  expect(writes).toEqual([]);
  await clock.advance(1);
  expect(writes).toEqual([[1]]);
});
