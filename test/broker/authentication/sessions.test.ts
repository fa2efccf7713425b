import { expect, test } from 'vitest';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { plainMechanism } from '../../../src/rpc/sasl/plain-client';
import { ConnectionClosedError } from '../../support/wire-client';
import { OWN, refusedWith, saslRig, SOON } from './sasl-rig';

const ANN = { username: 'ann', password: 'ann-secret' };
const withSessions = (lifetimeMs = 10_000) => saslRig({ [`${OWN}plain.connections.max.reauth.ms`]: lifetimeMs });

test('an expired session is closed at its next request, unless that is a new login', async () => {
  const rig = await withSessions();
  const wires = [await rig.wire(), await rig.wire()];
  const logIn = async (wire: (typeof wires)[0]) => (await wire.shake('PLAIN'), wire.token('\0ann\0ann-secret'));
  for (const wire of wires) expect(await logIn(wire)).toMatchObject({ sessionLifetimeMs: 10_000 });
  await rig.clock.advance(9999);
  expect(await wires[0].whoAmI()).toBe('User:ann');

  await rig.clock.advance(1);

  await expect(wires[0].whoAmI()).rejects.toThrow(ConnectionClosedError);
  await logIn(wires[1]);
  expect(await wires[1].whoAmI()).toBe('User:ann');
  expect(rig.counts).toEqual({ succeeded: 2, failed: 0, renewed: 1, renewalsFailed: 0, expired: 1 });
});

test('a session with no end takes no second login', async () => {
  const wire = await (await saslRig()).wire();
  await wire.shake('PLAIN');
  expect(await wire.token('\0ann\0ann-secret')).toMatchObject({ sessionLifetimeMs: 0 });

  expect(await wire.shake('PLAIN')).toMatchObject({ errorCode: ErrorCode.ILLEGAL_SASL_STATE });
  expect(await wire.token('\0bob\0bob-secret')).toMatchObject({ errorCode: ErrorCode.ILLEGAL_SASL_STATE });
  expect(await wire.whoAmI()).toBe('User:ann');
});

test('the client renews early on the same connection, and holds its requests meanwhile', async () => {
  const rig = await withSessions();
  const asked: ((credentials: typeof ANN) => void)[] = [];
  const ask = rig.clientWith(
    plainMechanism(() => (rig.counts?.succeeded ? new Promise((give) => asked.push(give)) : ANN)),
  );
  await ask();
  await rig.clock.advance(7999);
  await ask();
  expect(asked).toEqual([]);

  await rig.clock.advance(1);
  const first = ask();
  await expect.poll(() => asked, SOON).toHaveLength(1);
  const second = ask();
  asked[0](ANN);

  expect(await Promise.all([first, second])).toEqual(['User:ann', 'User:ann']);
  expect([rig.connections(), rig.counts?.renewed, asked.length]).toEqual([1, 1, 1]);
});

test('a request behind a long poll that outlasts the session is served in the next', async () => {
  const rig = await withSessions();
  const ask = rig.clientWith(plainMechanism(() => ANN));
  const poll = ask(true);
  const release = await rig.untilParked();
  const behind = ask();

  await rig.clock.advance(25_000);
  release();

  expect(await Promise.all([poll, behind])).toEqual(['User:ann', 'User:ann']);
  expect([rig.connections(), rig.counts]).toMatchObject([1, { renewed: 1, expired: 0 }]);
});

test('a session that is over as soon as it starts still gets each request sent', async () => {
  const rig = await withSessions(1);
  const ask = rig.clientWith({
    name: 'PLAIN',
    start: () => {
      const tokens = [Buffer.from('\0ann\0ann-secret')];
      return { step: async () => tokens.shift() ?? rig.clock.advance(1).then(() => undefined) };
    },
  });

  expect(await ask()).toMatchObject({ wasSent: true, rejection: undefined });
  expect(rig.counts).toMatchObject({ succeeded: 1, renewed: 0, expired: 1 });
});

test.each([
  ['another user', { username: 'bob', password: 'bob-secret' }, 'Cannot change principals during re-authentication'],
  ['a wrong password', { ...ANN, password: 'stale' }, 'Invalid username or password'],
])('a renewal with %s ends the connection', async (_, later, reason) => {
  const rig = await withSessions();
  const credentials = [ANN, later];
  const ask = rig.clientWith(plainMechanism(() => credentials.shift()!));
  await ask();

  await rig.clock.advance(8000);

  expect(await ask()).toMatchObject(refusedWith(reason));
  expect(rig.counts).toMatchObject({ renewed: 0, renewalsFailed: 1 });
});

test('no request is served in the middle of a renewal', async () => {
  const wire = await (await withSessions()).wire();
  await wire.shake('PLAIN');
  await wire.token('\0ann\0ann-secret');

  await wire.shake('PLAIN');

  await expect(wire.whoAmI()).rejects.toThrow(ConnectionClosedError);
});
