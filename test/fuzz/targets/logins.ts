import { unsignedTokens } from '../../../src/broker/authentication/token-validators';
import type { Crypto } from '../../../src/ports/crypto';
import { metadataApi } from '../../../src/protocol/apis/metadata';
import { saslAuthenticateApi } from '../../../src/protocol/apis/sasl-authenticate';
import { saslHandshakeApi } from '../../../src/protocol/apis/sasl-handshake';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { readResponseHeader } from '../../../src/protocol/headers';
import { Reader } from '../../../src/protocol/wire/reader';
import { logIn } from '../../../src/rpc/sasl/client-login';
import { LoginRefusedError } from '../../../src/rpc/sasl/client-mechanism';
import { MECHANISMS, NO_MODULE, type MechanismName } from '../../../src/rpc/sasl/configured-mechanism';
import { oauthBearerMechanism } from '../../../src/rpc/sasl/oauth-client';
import { oauthServer } from '../../../src/rpc/sasl/oauth-server';
import { plainMechanism } from '../../../src/rpc/sasl/plain-client';
import { plainServer } from '../../../src/rpc/sasl/plain-server';
import { scramMechanism } from '../../../src/rpc/sasl/scram-client';
import { saltPassword, scramKeys } from '../../../src/rpc/sasl/scram-keys';
import { scramServer } from '../../../src/rpc/sasl/scram-server';
import type { Chance } from '../../simulator/world/chance';
import { FakeClock } from '../../support/fake-clock';
import { NOW_MS } from '../inputs/batches';
import { mutated, mutatedText } from '../inputs/mutation';
import { demand, MIB, type Target } from '../target';
import { quickCrypto, requestBytes, sized, startWiredBroker } from './wired-broker';

const [USER, PASSWORD, OTHER_PASSWORD] = ['ann', 'the-right-one', 'GUESS'];
const SASL_WORDS = [
  ',',
  '=',
  '=2C',
  '\0',
  '\x01',
  'n,,',
  'a=',
  'r=',
  'p=',
  'm=',
  'i=',
  'e=',
  '9',
  '.',
  'auth=Bearer ',
  ' ',
];
const JSON_WORDS = ['{', '}', '[', ']', '"', ':', ',', 'null', '1e400', '"sub":', '"exp":', '"scope":', '\\ud800'];
const CLAIMS = JSON.stringify({ sub: USER, scope: ['a'], iat: NOW_MS / 1000, exp: NOW_MS / 100 });
const MAX_STEPS = 4;

const damaged = (token: Buffer, chance: Chance) =>
  chance.oneIn(3) ? mutated(token, chance) : Buffer.from(mutatedText(token.toString(), SASL_WORDS, chance));

function clientOf(name: MechanismName, password: string, crypto: Crypto, claims = CLAIMS) {
  const credentials = () => ({ username: USER, password });
  if (name === 'PLAIN') return plainMechanism(credentials);
  if (name !== 'OAUTHBEARER') return scramMechanism(name, credentials, crypto);
  const token = ['{"alg":"none"}', claims, ''].map((part) => Buffer.from(part).toString('base64url')).join('.');
  return oauthBearerMechanism(() => ({ token, extensions: { trace: 'x' } }));
}

const LOGIN_MODULES = 'org.apache.kafka.common.security';
const SETTINGS = {
  listeners: 'SASL_PLAINTEXT://127.0.0.1:9092',
  'connections.max.idle.ms': -1,
  'connections.max.reauth.ms': 10 ** 9,
  'sasl.enabled.mechanisms': MECHANISMS,
  'sasl.mechanism.inter.broker.protocol': 'PLAIN',
  'millrace.scram.initial.users': [256, 512]
    .map((bits) => `SCRAM-SHA-${bits}=[name=${USER},password=${PASSWORD}]`)
    .join(),
  'listener.name.sasl_plaintext.plain.sasl.jaas.config': `${LOGIN_MODULES}.plain.PlainLoginModule required username="${USER}" password="${PASSWORD}" user_${USER}="${PASSWORD}";`,
  'listener.name.sasl_plaintext.oauthbearer.sasl.jaas.config': `${LOGIN_MODULES}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="${USER}";`,
};

/** Our client logs in at a broker, in either framing, and one of its messages is damaged. No wrong password gets in. */
export const saslServer: Target = {
  maxAllocatedBytes: 4 * MIB,
  async open(setup) {
    const broker = await startWiredBroker(SETTINGS, setup);
    return {
      close: broker.close,
      async run(chance) {
        const name = chance.pick(MECHANISMS);
        const password = name !== 'OAUTHBEARER' && chance.oneIn(3) ? OTHER_PASSWORD : PASSWORD;
        const claims = name === 'OAUTHBEARER' && chance.oneIn(2) ? mutatedText(CLAIMS, JSON_WORDS, chance) : CLAIMS;
        const hasBareTokens = chance.oneIn(4);
        const damagedStep = chance.below(3);
        const wire = broker.connect();
        const ask = async (bytes: Buffer) => {
          wire.feed(sized(bytes), chance);
          await broker.wait(wire);
          return wire.takeFrame();
        };
        const exchange = async (authBytes: Buffer) => {
          if (hasBareTokens) return ask(authBytes);
          const codec = saslAuthenticateApi.codec(chance.below(3));
          const frame = await ask(requestBytes(codec, { authBytes }));
          if (frame === undefined) return undefined;
          const reader = new Reader().reset(frame);
          readResponseHeader(reader, codec);
          const reply = codec.decodeResponse(reader);
          return reply.errorCode === ErrorCode.NONE ? reply.authBytes : undefined;
        };
        // A second login on the connection renews its session, or comes after a refusal.
        for (let login = chance.oneIn(8) ? 2 : 1; login > 0; login--) {
          await ask(requestBytes(saslHandshakeApi.codec(hasBareTokens ? 0 : 1), { mechanism: name }));
          const conversation = clientOf(name, password, quickCrypto(chance), claims).start({ host: 'broker', port: 1 });
          let challenge: Buffer | undefined = Buffer.alloc(0);
          for (let step = 0; step < MAX_STEPS && challenge !== undefined; step++) {
            const token: Buffer | undefined = await Promise.resolve(conversation.step(challenge)).catch(unlessRefused);
            challenge = token && (await exchange(step === damagedStep && login === 1 ? damaged(token, chance) : token));
          }
        }
        const reply = await ask(requestBytes(metadataApi.codec(1), { topics: [] }, 77));
        wire.close();
        const isIn = reply !== undefined && reply.length > 4 && reply.readInt32BE(0) === 77;
        demand(!isIn || password === PASSWORD, `A wrong ${name} password got in`);
        const isSound = damagedStep === 2 && password === PASSWORD && claims === CLAIMS && !hasBareTokens;
        demand(isIn || !isSound, `A sound ${name} login failed`);
        return `${isIn ? 'admitted' : 'refused'} ${name}`;
      },
    };
  },
};

function unlessRefused(error: unknown): undefined {
  if (!(error instanceof LoginRefusedError)) throw error;
}

/** One of a server's messages is damaged. The client ends in a session or a refusal, and trusts no SCRAM server without proof. */
export const saslClient: Target = {
  maxAllocatedBytes: MIB,
  open() {
    const clock = new FakeClock();
    const serverOf = async (name: MechanismName, crypto: Crypto) => {
      if (name === 'PLAIN') return plainServer(new Map([[USER, PASSWORD]]), crypto);
      if (name === 'OAUTHBEARER') return oauthServer(unsignedTokens(NO_MODULE, clock));
      const salt = crypto.secretBytes(16);
      const keys = scramKeys(crypto, name, await saltPassword(crypto, name, PASSWORD, salt, 4096));
      return scramServer(name, () => ({ ...keys, salt, iterations: 4096 }), crypto);
    };
    return {
      async run(chance) {
        const name = chance.pick(MECHANISMS);
        const crypto = quickCrypto(chance);
        const converse = (await serverOf(name, crypto))();
        const damagedStep = chance.below(3);
        let [step, isOver, hasProof] = [0, false, false];
        const ask = async (api: unknown, { authBytes }: { authBytes: Buffer }) => {
          if (api === saslHandshakeApi) return { errorCode: ErrorCode.NONE, mechanisms: [name] };
          const verdict = isOver ? undefined : await converse(authBytes);
          isOver = verdict?.kind !== 'challenge';
          hasProof ||= verdict?.kind === 'accepted';
          // A server that has no answer claims success all the same.
          const token = verdict && 'token' in verdict ? verdict.token : Buffer.from('v=');
          const sent = step++ === damagedStep ? damaged(token, chance) : token;
          return { errorCode: ErrorCode.NONE, authBytes: sent, sessionLifetimeMs: chance.pick([0, -1, 1, 2 ** 63]) };
        };
        const client = clientOf(name, PASSWORD, crypto, chance.oneIn(4) ? '{}' : CLAIMS);
        const outcome = await logIn(client, { server: { host: 'broker', port: 1 }, clock, ask: ask as never });
        demand(outcome !== undefined, 'A login ended with no outcome');
        if ('code' in outcome) {
          if (outcome.code === 'CREDENTIALS_UNAVAILABLE') throw outcome.cause;
          return 'refused';
        }
        demand(hasProof || !name.startsWith('SCRAM'), 'The client trusted a server that gave no proof');
        return 'admitted';
      },
    };
  },
};
