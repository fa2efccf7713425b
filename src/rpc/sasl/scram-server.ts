import type { Crypto } from '../../ports/crypto';
import { unescapeName } from './sasl-name';
import { masked, SCRAM_HASHES, type ScramMechanism } from './scram-keys';
import { OTHER_IDENTITY, type ServerMechanism, type Verdict } from './server-mechanism';

const NONCE_BYTES = 24;
/** `y` is a client that could bind to the channel and saw that we can't. */
const CLIENT_FIRST =
  /^(?<header>[ny],(?:a=(?<identity>[^,]+))?,)n=(?<name>[^,]+),r=(?<nonce>[!-+\--~]+)(?<rest>,.*)?$/s;
const CLIENT_FINAL = /^(?<signed>c=(?<binding>[^,]*),r=(?<nonce>[^,]+)(?:,.*)?),p=(?<proof>[A-Za-z0-9+/=]+)$/s;
const MALFORMED: Verdict = { kind: 'refused', cause: 'a SCRAM message is malformed' };

export interface StoredScram {
  readonly iterations: number;
  readonly salt: Buffer;
  readonly storedKey: Buffer;
  readonly serverKey: Buffer;
  /** It stands in for a user who doesn't exist, so that the login looks like any other until it fails. */
  readonly isDecoy?: boolean;
}

interface Opening {
  readonly header: string;
  readonly user: string;
  readonly identity: string;
  readonly clientNonce: string;
  readonly nonce: string;
  /** The part of the signed text that is known by then. */
  readonly transcript: string;
}

/** RFC 5802, without channel binding. */
export function scramServer(
  mechanism: ScramMechanism,
  credentialOf: (user: string) => StoredScram,
  crypto: Crypto,
): ServerMechanism {
  const hash = SCRAM_HASHES[mechanism];

  function finish(message: string, { header, user, identity, clientNonce, nonce, transcript }: Opening): Verdict {
    const { signed, binding, nonce: echoed, proof = '' } = CLIENT_FINAL.exec(message)?.groups ?? {};
    if (signed === undefined) return MALFORMED;
    // librdkafka before 2.6.1 puts its own nonce in front once more.
    const isOurs = echoed === nonce || echoed === clientNonce + nonce;
    if (!isOurs || binding !== Buffer.from(header).toString('base64')) {
      return { kind: 'refused', cause: "the last SCRAM message doesn't belong to the first" };
    }
    // Looked up again: a password that was changed meanwhile no longer counts.
    const { storedKey, serverKey, isDecoy = false } = credentialOf(user);
    const sign = (key: Buffer): Buffer => crypto.hmac(hash, key, Buffer.from(`${transcript},${signed}`));
    const clientKey = masked(Buffer.from(proof, 'base64'), sign(storedKey));
    if (!crypto.isSameSecret(crypto.hash(hash, clientKey), storedKey) || isDecoy) {
      return { kind: 'refused', cause: isDecoy ? 'the user is unknown' : `the password of ${user} is wrong` };
    }
    if (identity !== user) return { kind: 'refused', cause: OTHER_IDENTITY, message: OTHER_IDENTITY };
    return { kind: 'accepted', token: Buffer.from(`v=${sign(serverKey).toString('base64')}`), user };
  }

  return () => {
    let opening: Opening | undefined;
    return (token) => {
      const message = token.toString();
      if (opening !== undefined) return finish(message, opening);
      const fields = CLIENT_FIRST.exec(message)?.groups ?? {};
      const { header, name = '', nonce: clientNonce = '', rest = '' } = fields;
      const [user, identity] = [unescapeName(name), unescapeName(fields.identity ?? name)];
      if (header === undefined || user === undefined || identity === undefined) return MALFORMED;
      if (/,tokenauth=true(?:,|$)/i.test(rest)) return { kind: 'refused', cause: 'there are no delegation tokens' };
      const { salt, iterations } = credentialOf(user);
      const nonce = clientNonce + crypto.secretBytes(NONCE_BYTES).toString('hex');
      const reply = `r=${nonce},s=${salt.toString('base64')},i=${iterations}`;
      opening = { header, user, identity, clientNonce, nonce, transcript: `${message.slice(header.length)},${reply}` };
      return { kind: 'challenge', token: Buffer.from(reply) };
    };
  };
}
