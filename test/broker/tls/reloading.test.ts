import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Broker } from '../../../src/broker/broker';
import { SecureListener } from '../../../src/broker/tls/secure-listener';
import { nodeHost } from '../../../src/platform/node-host';
import { silentLogger } from '../../../src/ports/logger';
import type { Network } from '../../../src/ports/network';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { brokerSettings } from '../../support/broker-settings';
import { newAuthority } from '../../support/certificates';
import { brokerResource, describeConfig } from '../../support/config-requests';
import { recordingLogger } from '../../support/recording-logger';
import { PATIENTLY } from '../../support/replicated-cluster';
import { WireClient } from '../../support/wire-client';
import { ca, fingerprintOf, LOCATION, said, secureBroker } from './tls-rig';

test('changed files are read again, bad ones leave the old in use, and connections stay', async () => {
  const broker = await secureBroker({ 'millrace.ssl.reload.interval.ms': 5, 'ssl.client.auth': 'required' });
  const create = broker.creatorAs(ca.issue());
  expect(await create()).toBe(ErrorCode.NONE);

  const path = broker.save('keys', ca.issue().keyStore('other'));
  await expect.poll(() => said(broker.logger.entries, 'error'), PATIENTLY).toContain('needs another password');
  rmSync(path);
  await expect.poll(() => said(broker.logger.entries, 'error'), PATIENTLY).toContain('does not exist');
  expect(await broker.shown()).toBe(fingerprintOf(broker.first));

  const renewed = ca.issue();
  broker.save('keys', renewed.keyStore('hunter2'));
  await expect.poll(broker.shown, PATIENTLY).toBe(fingerprintOf(renewed));

  const newCa = newAuthority('CN=New CA');
  const newcomer = broker.creatorAs(newCa.issue());
  expect(await newcomer()).toContain('does not trust');
  broker.save('trust', newCa.certificate);
  await expect.poll(newcomer, PATIENTLY).toBe(ErrorCode.NONE);
  expect(await broker.creatorAs(ca.issue())()).toContain('does not trust');
  expect(await create()).toBe(ErrorCode.NONE);
});

test('a live setting changes the key store, through a restart and until it is deleted', async () => {
  const broker = await secureBroker({ 'millrace.ssl.reload.interval.ms': 0 });
  const [second, third] = [ca.issue(), ca.issue()];
  const change = {
    [LOCATION]: broker.save('next', second.keyStore('hunter2')),
    'listener.name.ssl.ssl.keystore.password': 'hunter2',
  };
  expect(await broker.alter(change, { validateOnly: true })).toBeNull();
  expect(await broker.shown()).toBe(fingerprintOf(broker.first));
  expect(await broker.alter(change)).toBeNull();
  expect(await broker.shown()).toBe(fingerprintOf(second));

  broker.save('next', third.keyStore('hunter2'));
  expect(await broker.alter(change)).toBeNull();
  expect(await broker.shown()).toBe(fingerprintOf(third));
  await broker.restart();
  expect(await broker.shown()).toBe(fingerprintOf(third));
  expect(await describeConfig(await broker.connect(), brokerResource(String(broker.id)), LOCATION)).toMatchObject({
    value: change[LOCATION],
    readOnly: false,
    synonyms: [
      { name: LOCATION, source: 2 },
      { name: 'ssl.keystore.location', source: 4 },
    ],
  });

  const files = readdirSync(broker.folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const stored = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1')).join();
  expect([stored.includes(LOCATION), stored.includes('hunter2')]).toEqual([true, false]);

  expect(await broker.alter({ [LOCATION]: null })).toBeNull();
  expect(await broker.shown()).toBe(fingerprintOf(broker.first));
});

test('a client that connects while the broker starts is judged by the live stores', async () => {
  const broker = await secureBroker();
  const newCa = newAuthority('CN=New CA');
  const change = { 'listener.name.ssl.ssl.truststore.location': broker.save('next', newCa.certificate) };
  expect(await broker.alter(change)).toBeNull();
  await broker.stop();
  const host = nodeHost({ logger: silentLogger, dataPath: 'portable' });
  let early: Promise<unknown[]> | undefined;
  const network: Network = {
    connect: (...parts) => host.network.connect(...parts),
    async listen(options, accept) {
      const listener = await host.network.listen(options, accept);
      early = Promise.all([ca, newCa].map((authority) => broker.creatorAs(authority.issue())()));
      // Connections are accepted in order, so those two are in once this one is.
      const last = await WireClient.connect(listener.port);
      onTestFinished(() => last.close());
      await new Promise(setImmediate);
      return listener;
    },
  };
  const settings = brokerSettings({
    listeners: `SSL://127.0.0.1:${broker.listeners[1]!.port}`,
    'log.dir': broker.folder,
    ...ca.issue().settings(),
    'ssl.truststore.certificates': '',
    'ssl.truststore.location': broker.save('trust', ca.certificate),
    'ssl.client.auth': 'required',
  });

  const restarted = await Broker.start(settings, { ...host, network });
  onTestFinished(() => restarted.close());

  expect(await early).toEqual([expect.stringContaining('does not trust'), ErrorCode.NONE]);
});

test("a live setting that can't work is refused with the reason", async () => {
  const broker = await secureBroker();
  const other = broker.save('other', ca.issue({ subject: 'CN=other' }).keyStore('hunter2'));
  for (const [changes, says] of [
    [{ [LOCATION]: '/no/such.p12' }, `${LOCATION} ("/no/such.p12") does not exist`],
    [{ [LOCATION]: other }, 'ssl.allow.dn.changes'],
    [{ 'ssl.keystore.location': other }, 'for one listener of one broker'],
    [{ 'listener.name.plaintext.ssl.keystore.location': other }, 'no listener named PLAINTEXT that uses TLS'],
    [{ 'listener.name.ssl.ssl.keystore.password': 'new' }, 'stored in clear'],
    [{ 'listener.name.ssl.ssl.keystore.key': broker.first.key }, 'stored in clear'],
    [{ 'listener.name.ssl.ssl.truststore.certificates': broker.first.key + ca.certificate }, 'holds a private key'],
    [{ 'listener.name.ssl.ssl.client.auth': 'required' }, "can't change while the broker runs"],
  ] as const) {
    expect(await broker.alter(changes)).toContain(says);
  }
  expect(await broker.alter({ [LOCATION]: other }, { name: '' })).toContain('for one listener of one broker');
  expect(await broker.shown()).toBe(fingerprintOf(broker.first));
});

test("no answer tells whether a live password is the store's", async () => {
  const broker = await secureBroker();
  const name = 'listener.name.ssl.ssl.keystore.password';
  const same = broker.save('same', ca.issue().keyStore('hunter2'));
  const other = broker.save('other', ca.issue().keyStore('guess'));
  const answersTo = async (password: string) => [
    await broker.alter({ [name]: password }, { validateOnly: true }),
    await broker.alter({ [name]: password, [LOCATION]: same }, { validateOnly: true }),
    await broker.alter({ [name]: password, [LOCATION]: other }, { validateOnly: true }),
  ];
  const answers = await answersTo('guess');
  expect(answers).toEqual([
    expect.stringContaining('stored in clear'),
    null,
    expect.stringContaining('those of the start'),
  ]);
  expect(await answersTo('hunter2')).toEqual(answers);
});

test('a live setting that would leave client certificates to the public authorities is refused', async () => {
  const broker = await secureBroker({ 'ssl.client.auth': 'required' });
  const emptied = { 'listener.name.ssl.ssl.truststore.location': '' };
  expect(await broker.alter(emptied)).toContain('any public authority');
  expect(await broker.creatorAs(ca.issue())()).toBe(ErrorCode.NONE);

  const newCa = newAuthority('CN=New CA');
  const inline = { 'listener.name.ssl.ssl.truststore.certificates': newCa.certificate };
  expect(await broker.alter({ ...emptied, ...inline })).toBeNull();
  expect(await broker.creatorAs(newCa.issue())()).toBe(ErrorCode.NONE);
  expect(await broker.alter({ 'listener.name.ssl.ssl.truststore.certificates': null })).toContain(
    'any public authority',
  );
});

test('a listener that goes back to the public authorities of its start warns again', async () => {
  const broker = await secureBroker({ 'ssl.client.auth': 'required', 'ssl.truststore.location': '' });
  const name = 'listener.name.ssl.ssl.truststore.certificates';
  const warnings = () => broker.logger.entries.filter(({ message }) => message.includes('any public authority')).length;
  expect([await broker.alter({ [name]: ca.certificate }), warnings()]).toEqual([null, 1]);
  expect([await broker.alter({ [name]: null }), warnings()]).toEqual([null, 2]);
});

test("stored live settings that don't fit those of the start count as a failed reload until they change", async () => {
  const settings = brokerSettings({
    listeners: 'SSL://127.0.0.1:0',
    ...ca.issue().settings(),
    'ssl.truststore.certificates': ca.certificate,
    'ssl.client.auth': 'required',
  });
  const logger = recordingLogger();
  const host = nodeHost({ logger, dataPath: 'portable' });
  const listener = await SecureListener.open('SSL', settings.listenerSettings.get('SSL')!, settings, host);

  listener.follow(new Map([['listener.name.ssl.ssl.truststore.certificates', '']]), false);
  listener.reload();
  expect([listener.hasFailedReload, listener.context.trusted.length]).toEqual([true, 1]);
  expect(said(logger.entries, 'error')).toContain('any public authority');

  listener.follow(new Map(), true);
  expect(listener.hasFailedReload).toBe(false);
});
