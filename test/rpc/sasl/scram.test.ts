import { expect, test } from 'vitest';
import { systemCrypto } from '../../../src/platform/crypto';
import { scramMechanism } from '../../../src/rpc/sasl/scram-client';
import { masked, saltPassword, scramKeys } from '../../../src/rpc/sasl/scram-keys';
import { scramServer } from '../../../src/rpc/sasl/scram-server';

// The example of RFC 7677.
const NAME = 'SCRAM-SHA-256';
const CLIENT_NONCE = 'rOprNGfwEbeRWgbNEkqO';
const NONCE = `${CLIENT_NONCE}%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0`;
const SALT = 'W22ZaJ0SNY7soEsUEjb6gQ==';
const CLIENT_FIRST = `n,,n=user,r=${CLIENT_NONCE}`;
const SERVER_FIRST = `r=${NONCE},s=${SALT},i=4096`;
const CLIENT_FINAL = `c=biws,r=${NONCE},p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=`;
const SERVER_FINAL = 'v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=';

const salt = Buffer.from(SALT, 'base64');
const keys = scramKeys(systemCrypto, NAME, await saltPassword(systemCrypto, NAME, 'pencil', salt, 4096));

async function clientAfterFirst() {
  const crypto = { ...systemCrypto, secretBytes: () => Buffer.from(CLIENT_NONCE, 'base64url') };
  const mechanism = scramMechanism(NAME, () => ({ username: 'user', password: 'pencil' }), crypto);
  const conversation = mechanism.start({ host: '127.0.0.1', port: 1 });
  const step = async (challenge: string) => (await conversation.step(Buffer.from(challenge)))?.toString();
  expect(await step('')).toBe(CLIENT_FIRST);
  return step;
}

/** Proves the password over whatever `final` makes of the server's nonce. */
async function serverVerdict(first: string, final: (nonce: string) => string) {
  const converse = scramServer(NAME, () => ({ ...keys, salt, iterations: 4096 }), systemCrypto)();
  const opening = await converse(Buffer.from(first));
  if (opening.kind !== 'challenge') return opening.kind;
  const unproven = final(/^r=([^,]+)/.exec(opening.token.toString())![1]);
  const transcript = `${first.slice(first.indexOf(',n=') + 1)},${opening.token.toString()},${unproven}`;
  const proof = masked(keys.clientKey, systemCrypto.hmac('sha256', keys.storedKey, Buffer.from(transcript)));
  return (await converse(Buffer.from(`${unproven},p=${proof.toString('base64')}`))).kind;
}

test("the client speaks the RFC's example", async () => {
  const step = await clientAfterFirst();

  expect([await step(SERVER_FIRST), await step(SERVER_FINAL)]).toEqual([CLIENT_FINAL, undefined]);
});

test.each([
  [SERVER_FIRST.replace('rOpr', 'xxxx'), "doesn't answer ours"],
  [SERVER_FIRST.replace('4096', '4095'), 'asks for 4095 SCRAM iterations'],
  [SERVER_FIRST.replace('4096', '2000000000'), 'asks for 2000000000 SCRAM iterations'],
])('the client refuses %s', async (challenge, problem) => {
  await expect((await clientAfterFirst())(challenge)).rejects.toThrow(problem);
});

test.each(['', SERVER_FINAL.replace('6', '7')])('the client refuses a server whose proof is %j', async (proof) => {
  const step = await clientAfterFirst();
  await step(SERVER_FIRST);

  await expect(step(proof)).rejects.toThrow("didn't prove");
});

const binding = (header: string) => (nonce: string) => `c=${btoa(header)},r=${nonce}`;

test.each([
  ['accepted', 'a sound login', CLIENT_FIRST, binding('n,,')],
  ['accepted', 'extensions', `${CLIENT_FIRST},x=y`, (nonce: string) => `c=biws,r=${nonce},x=y`],
  ['accepted', "old librdkafka's nonce", CLIENT_FIRST, (nonce: string) => `c=biws,r=${CLIENT_NONCE}${nonce}`],
  ['accepted', 'its own identity', 'n,a=user,n=user,r=x', binding('n,a=user,')],
  ['refused', 'another identity', 'n,a=root,n=user,r=x', binding('n,a=root,')],
  ['refused', 'a replayed nonce', CLIENT_FIRST, () => `c=biws,r=${NONCE}`],
  ['refused', 'a changed header', CLIENT_FIRST, binding('y,,')],
  ['refused', 'channel binding', 'p=tls-unique,,n=user,r=x', binding('p=tls-unique,,')],
  ['refused', 'a bad escape', 'n,,n=a=41,r=x', binding('n,,')],
  ['refused', 'a delegation token', `${CLIENT_FIRST},tokenauth=true`, binding('n,,')],
])('the server has %s %s', async (kind, _, first, final) => {
  expect(await serverVerdict(first, final)).toBe(kind);
});
