import { quoted } from '../../base/settings/quoted';
import type { Crypto } from '../../ports/crypto';
import type { ClientMechanism, PasswordCredentials } from '../../rpc/sasl/client-mechanism';
import { MECHANISMS } from '../../rpc/sasl/configured-mechanism';
import { oauthBearerMechanism } from '../../rpc/sasl/oauth-client';
import { plainMechanism } from '../../rpc/sasl/plain-client';
import { scramMechanism } from '../../rpc/sasl/scram-client';
import type { SaslMechanism, SaslPassword, SaslProvider, SaslToken } from '../api/security';
import { checkFunction, checkNames, checkText, invalidArgument, isBytes, isObject, kindOf } from '../arguments';

/** RFC 4422's rule, without its limit of 20 characters. */
const MECHANISM_NAME = /^[A-Z\d_-]{1,255}$/;

/** The login that the option `sasl` describes. Its secrets stay in closures, where inspecting doesn't reach. */
export function mechanismOf(caller: string, sasl: unknown, crypto: Crypto): ClientMechanism {
  if (!isObject(sasl)) throw invalidArgument(caller, `sasl must be an object, got ${kindOf(sasl)}.`);
  // kafkajs has the names in lower case.
  const name = checkText(caller, 'sasl.mechanism', sasl.mechanism).toUpperCase();
  if (sasl.start !== undefined && MECHANISM_NAME.test(name)) {
    checkFunction(caller, 'sasl.start', sasl.start);
    return ownMechanism(name, sasl as unknown as SaslMechanism);
  }
  const known = MECHANISMS.find((each) => each === name);
  if (known === undefined) {
    const choices = `one of ${MECHANISMS.join(', ')}, or a name with a start function beside it`;
    throw invalidArgument(caller, `sasl.mechanism must be ${choices}, got ${quoted(name)}.`);
  }
  if (known === 'OAUTHBEARER') return oauthBearerMechanism(tokensOf(caller, sasl));
  const passwords = passwordsOf(caller, sasl);
  return known === 'PLAIN' ? plainMechanism(passwords) : scramMechanism(known, passwords, crypto);
}

function passwordsOf(caller: string, sasl: Record<string, unknown>): () => Promise<PasswordCredentials> {
  checkNames(`${caller}: sasl`, sasl, ['mechanism', 'username', 'password', 'credentials']);
  const { username, password, credentials } = sasl;
  if (credentials === undefined) {
    const fixed = { username: filled(caller, 'username', username), password: filled(caller, 'password', password) };
    return () => Promise.resolve(fixed);
  }
  checkFunction(caller, 'sasl.credentials', credentials);
  if ((username ?? password) !== undefined) {
    throw invalidArgument(caller, 'give sasl.credentials, or sasl.username and sasl.password.');
  }
  return async () => (credentials as SaslProvider<SaslPassword>)();
}

function tokensOf(caller: string, sasl: Record<string, unknown>): () => Promise<SaslToken> {
  checkNames(`${caller}: sasl`, sasl, ['mechanism', 'token']);
  const { token } = sasl;
  const source =
    typeof token === 'function' ? (token as SaslProvider<string | SaslToken>) : filled(caller, 'token', token);
  return async () => {
    const provided = typeof source === 'string' ? source : await source();
    return typeof provided === 'string' ? { token: provided } : provided;
  };
}

function filled(caller: string, name: string, value: unknown): string {
  const text = checkText(caller, `sasl.${name}`, value);
  if (text === '') throw invalidArgument(caller, `sasl.${name} can't be empty.`);
  return text;
}

function ownMechanism(name: string, own: SaslMechanism): ClientMechanism {
  return {
    name,
    start({ host, port }) {
      const conversation = own.start({ host, port });
      return {
        async step(challenge) {
          const bytes = await conversation.step(challenge);
          return isBytes(bytes) ? Buffer.from(bytes) : bytes;
        },
      };
    },
  };
}
