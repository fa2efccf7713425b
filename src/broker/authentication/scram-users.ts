import type { AccessImage, ScramCredential } from '../../metadata/access-image';
import type { Crypto } from '../../ports/crypto';
import { MIN_SCRAM_ITERATIONS } from '../../protocol/scram-limits';
import type { ScramMechanism } from '../../rpc/sasl/scram-keys';
import type { StoredScram } from '../../rpc/sasl/scram-server';

type Users = AccessImage['scramCredentials'];
type Model = Pick<ScramCredential, 'iterations' | 'salt' | 'serverKey'>;

const BASE_36 = '0123456789abcdefghijklmnopqrstuvwxyz';
const FALLBACK_BYTES = 32;

/**
 * Finds a credential for any name. That of an unknown user is modelled on a real one and keyed by its secret, so it
 * looks real, and is the same on every broker and after a restart.
 */
export function scramUsers(
  mechanism: ScramMechanism,
  users: () => Users,
  crypto: Crypto,
): (name: string) => StoredScram {
  const fallback: Model = {
    iterations: MIN_SCRAM_ITERATIONS,
    salt: crypto.secretBytes(FALLBACK_BYTES),
    serverKey: crypto.secretBytes(FALLBACK_BYTES),
  };
  const find = (all: Users, name: string): ScramCredential | undefined =>
    all.get(name)?.find((credential) => credential.mechanism === mechanism);
  let modelled: { readonly all: Users; readonly model: Model } | undefined;
  return (name) => {
    const all = users();
    if (modelled?.all !== all) {
      const [first = ''] = [...all.keys()].filter((each) => find(all, each)).sort();
      modelled = { all, model: find(all, first) ?? fallback };
    }
    // Made for a known user too, so that both take the same time.
    const decoy = decoyOf(name, modelled.model, crypto);
    return find(all, name) ?? decoy;
  };
}

function decoyOf(name: string, { iterations, salt, serverKey }: Model, crypto: Crypto): StoredScram {
  const derived = (use: string): Buffer => crypto.hmac('sha512', serverKey, Buffer.from(`decoy ${use}\0${name}`));
  const bytes = Buffer.alloc(salt.length, derived('salt'));
  // Kafka's Java client makes its salts of digits and small letters.
  const isText = /^[0-9a-z]+$/.test(salt.toString('latin1'));
  const shaped = isText ? Buffer.from(bytes.map((byte) => BASE_36.charCodeAt(byte % BASE_36.length))) : bytes;
  const key = derived('key');
  return { iterations, salt: shaped, storedKey: key, serverKey: key, isDecoy: true };
}
