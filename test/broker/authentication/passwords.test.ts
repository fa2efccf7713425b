import { describe, expect, test } from 'vitest';
import { systemCrypto } from '../../../src/platform/crypto';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { WARNINGS_PER_PERIOD } from '../../../src/rpc/flood-proof-logger';
import type { ClientMechanism } from '../../../src/rpc/sasl/client-mechanism';
import { plainMechanism } from '../../../src/rpc/sasl/plain-client';
import { scramMechanism } from '../../../src/rpc/sasl/scram-client';
import { ConnectionClosedError } from '../../support/wire-client';
import { OWN, refusedWith, saslRig, scramCredential, SOON, TIMEOUT_MS } from './sasl-rig';

const plain = (username: string, password = `${username}-secret`) => plainMechanism(() => ({ username, password }));

describe('PLAIN', () => {
  test('a client is the user that it logged in as', async () => {
    const rig = await saslRig();

    expect([await rig.logIn(plain('ann')), await rig.logIn(plain('bob'))]).toEqual(['User:ann', 'User:bob']);
    expect(rig.counts).toMatchObject({ succeeded: 2, failed: 0 });
  });

  test('a wrong password and an unknown user look the same, and only a known name is logged', async () => {
    const rig = await saslRig();

    const wrong = await rig.logIn(plain('ann', 'hunter2'));

    expect(wrong).toMatchObject(refusedWith('Authentication failed: Invalid username or password'));
    expect(await rig.logIn(plain('hunter2', 'ann-secret'))).toEqual(wrong);
    expect(rig.counts).toMatchObject({ succeeded: 0, failed: 2 });
    expect(rig.logged()).toContain('the password of ann is wrong');
    expect(rig.logged()).not.toMatch(/hunter2|ann-secret/);
  });

  test('every failure is counted, but only so many are logged', async () => {
    const rig = await saslRig();

    await Promise.all(Array.from({ length: WARNINGS_PER_PERIOD + 5 }, () => rig.logIn(plain('ann', 'guess'))));

    expect([rig.counts?.failed, rig.host.logger.entries.length]).toEqual([
      WARNINGS_PER_PERIOD + 5,
      WARNINGS_PER_PERIOD,
    ]);
  });

  test('a refusal waits out the delay, and what was sent behind it is never served', async () => {
    const rig = await saslRig({ 'connection.failed.authentication.delay.ms': 500 });
    const wire = await rig.wire();
    await wire.shake('PLAIN');
    const seen: unknown[] = [];
    const note = (outcome: unknown) => seen.push(outcome);
    for (const reply of [wire.token('\0ann\0guess'), wire.token('\0ann\0ann-secret'), wire.whoAmI()]) {
      void reply.then(note, note);
    }
    await expect.poll(() => rig.counts?.failed, SOON).toBe(1);

    await rig.clock.advance(499);
    await rig.logIn(plain('bob'));
    expect(seen).toEqual([]);
    await rig.clock.advance(1);

    const closed = expect.any(ConnectionClosedError) as unknown;
    await expect
      .poll(() => seen, SOON)
      .toMatchObject([{ errorCode: ErrorCode.SASL_AUTHENTICATION_FAILED }, closed, closed]);
  });

  test('after version 0 of the handshake, tokens come bare', async () => {
    const rig = await saslRig();
    const bare = async (token: string) => {
      const wire = await rig.wire();
      await wire.shake('PLAIN', 0);
      wire.writeRaw(Buffer.concat([Buffer.from([0, 0, 0, token.length]), Buffer.from(token)]));
      return wire;
    };

    const good = await bare('\0ann\0ann-secret');
    expect(await good.nextFrame()).toHaveLength(0);
    expect(await good.whoAmI()).toBe('User:ann');
    await expect((await bare('\0ann\0guess')).nextFrame()).rejects.toThrow(ConnectionClosedError);
  });

  test('a token over 64 KiB is refused unread', async () => {
    const rig = await saslRig();

    expect(await rig.logIn(plain('ann', 'x'.repeat(65_536)))).toMatchObject(refusedWith('invalid credentials'));
    expect(rig.logged()).toContain('the limit is 65536');
  });
});

test.each(['nothing', 'a handshake'])('a request after %s closes the connection', async (after) => {
  const rig = await saslRig();
  const wire = await rig.wire();
  if (after !== 'nothing') await wire.shake('PLAIN');

  await expect(wire.whoAmI()).rejects.toThrow(ConnectionClosedError);
  expect(rig.counts?.failed).toBe(1);
});

describe.each(['SCRAM-SHA-256', 'SCRAM-SHA-512'] as const)('%s', (name) => {
  const scram = (username: string, password: string) =>
    scramMechanism(name, () => ({ username, password }), systemCrypto);

  test('logins follow the stored users, whatever their names hold', async () => {
    const rig = await saslRig();
    const user = 'a,b=2Cü';
    rig.setScramUsers({ [user]: [await scramCredential(name, 'pä,ss')] });
    expect(await rig.logIn(scram(user, 'pä,ss'))).toBe(`User:${user}`);

    rig.setScramUsers({ [user]: [await scramCredential(name, 'changed')] });

    const wrong = await rig.logIn(scram(user, 'pä,ss'));
    expect(wrong).toMatchObject(refusedWith(`invalid credentials with SASL mechanism ${name}`));
    expect(await rig.logIn(scram('nobody', 'changed'))).toEqual(wrong);
    expect(await rig.logIn(scram(user, 'changed'))).toBe(`User:${user}`);
  });

  test("an unknown user's challenge looks real, and is the same on every broker", async () => {
    const users = { ann: [await scramCredential(name, 'secret', Buffer.from('0123456789abcdefghijklmno'))] };
    async function challengeOf(user: string) {
      const rig = await saslRig();
      rig.setScramUsers(users);
      const wire = await rig.wire();
      await wire.shake(name);
      const [, salt, iterations] = /,s=(.+),i=(\d+)$/.exec(String((await wire.token(`n,,n=${user},r=abc`)).authBytes))!;
      return `${Buffer.from(salt, 'base64').toString('latin1')} ${iterations}`;
    }

    const challenge = await challengeOf('eve');

    expect(challenge).toMatch(/^[0-9a-z]{25} 4097$/);
    expect(await challengeOf('eve')).toBe(challenge);
    expect(await challengeOf('mallory')).not.toBe(challenge);
  });
});

describe('the client', () => {
  test('tells a mechanism that is not offered, and a listener without SASL', async () => {
    const rig = await saslRig({ [`${OWN}sasl.enabled.mechanisms`]: 'SCRAM-SHA-512' });
    const open = await saslRig({ listeners: 'PLAINTEXT://127.0.0.1:0', 'inter.broker.listener.name': 'PLAINTEXT' });

    expect(await rig.logIn(plain('ann'))).toMatchObject({
      reason: "the listener doesn't take PLAIN, only SCRAM-SHA-512",
      rejection: { code: 'UNSUPPORTED_SASL_MECHANISM' },
    });
    expect(await open.logIn(plain('ann'))).toMatchObject({ rejection: { code: 'ILLEGAL_SASL_STATE' } });
  });

  test('reports a provider that throws as such, and asks it again', async () => {
    const rig = await saslRig();
    const cause = new Error('the vault is sealed');
    const answers = [() => Promise.reject(cause), () => Promise.resolve({ username: 'ann', password: 'ann-secret' })];
    const ask = rig.clientWith(plainMechanism(() => answers.shift()!()));

    expect(await ask()).toMatchObject({ wasSent: false, rejection: { code: 'CREDENTIALS_UNAVAILABLE', cause } });
    expect(await ask()).toBe('User:ann');
  });

  test('gives up on a provider that never answers', async () => {
    const rig = await saslRig();
    let isAsked = false;
    const outcome = rig.logIn(plainMechanism(() => ((isAsked = true), new Promise(() => {}))));
    await expect.poll(() => isAsked, SOON).toBe(true);

    await rig.clock.advance(TIMEOUT_MS);

    expect(await outcome).toMatchObject({ wasSent: false, rejection: undefined });
  });

  test.each([
    ['a password with a NUL', plain('ann', 'a\0b'), 'holds no NUL'],
    ['a step that returns text', { name: 'PLAIN', start: () => ({ step: () => 'text' }) }, 'returned no Buffer'],
  ])('refuses %s', async (_, mechanism, reason) => {
    expect(await (await saslRig()).logIn(mechanism as ClientMechanism)).toMatchObject(refusedWith(reason));
  });
});
