import type { Crypto } from '../../ports/crypto';
import { MIN_SCRAM_ITERATIONS } from '../../protocol/scram-limits';
import {
  LoginRefusedError,
  passwordFrom,
  type ClientMechanism,
  type PasswordCredentials,
  type Provider,
} from './client-mechanism';
import { escapeName } from './sasl-name';
import { masked, saltPassword, SCRAM_HASHES, scramKeys, type ScramKeys, type ScramMechanism } from './scram-keys';

/** Far over what Kafka stores, yet a server can't keep a thread of ours busy for long. */
const MAX_ITERATIONS = 1_000_000;
const NONCE_BYTES = 24;
/** No channel binding, and no other identity to act as. */
const HEADER = 'n,,';
const SERVER_FIRST = /^r=([^,]+),s=([A-Za-z0-9+/=]+),i=(\d{1,10})(?:,|$)/;

type Derive = (password: string, salt: string, iterations: number) => Promise<ScramKeys>;

/** RFC 5802. */
export function scramMechanism(
  name: ScramMechanism,
  credentials: Provider<PasswordCredentials>,
  crypto: Crypto,
): ClientMechanism {
  // Deriving is slow by design, and every connection would derive the same.
  let last: { readonly inputs: string; readonly keys: Promise<ScramKeys> } | undefined;
  const derive: Derive = (password, salt, iterations) => {
    const inputs = `${iterations},${salt},${password}`;
    if (last?.inputs === inputs) return last.keys;
    const salted = saltPassword(crypto, name, password, Buffer.from(salt, 'base64'), iterations);
    last = { inputs, keys: salted.then((bytes) => scramKeys(crypto, name, bytes)) };
    return last.keys;
  };
  return {
    name,
    start() {
      const steps = converse(name, credentials, derive, crypto);
      return { step: async (challenge) => (await steps.next(challenge.toString())).value };
    },
  };
}

async function* converse(
  name: ScramMechanism,
  credentials: Provider<PasswordCredentials>,
  derive: Derive,
  crypto: Crypto,
): AsyncGenerator<Buffer, undefined, string> {
  const { username, password } = await passwordFrom(credentials);
  const ownNonce = crypto.secretBytes(NONCE_BYTES).toString('base64url');
  const first = `n=${escapeName(username)},r=${ownNonce}`;
  const serverFirst = yield Buffer.from(HEADER + first);

  const [, nonce = '', salt = '', count] = SERVER_FIRST.exec(serverFirst) ?? [];
  if (!nonce.startsWith(ownNonce)) throw new LoginRefusedError("the server's first SCRAM message doesn't answer ours");
  const iterations = Number(count);
  if (iterations < MIN_SCRAM_ITERATIONS || iterations > MAX_ITERATIONS) {
    const range = `${MIN_SCRAM_ITERATIONS} to ${MAX_ITERATIONS}`;
    throw new LoginRefusedError(`the server asks for ${iterations} SCRAM iterations, and only ${range} are allowed`);
  }
  const { clientKey, storedKey, serverKey } = await derive(password, salt, iterations);
  const final = `c=${Buffer.from(HEADER).toString('base64')},r=${nonce}`;
  const sign = (key: Buffer): Buffer =>
    crypto.hmac(SCRAM_HASHES[name], key, Buffer.from(`${first},${serverFirst},${final}`));
  const serverFinal = yield Buffer.from(`${final},p=${masked(clientKey, sign(storedKey)).toString('base64')}`);

  const signature = Buffer.from(/^v=([^,]*)/.exec(serverFinal)?.[1] ?? '', 'base64');
  if (!crypto.isSameSecret(signature, sign(serverKey))) {
    throw new LoginRefusedError("the server didn't prove that it knows the password");
  }
}
