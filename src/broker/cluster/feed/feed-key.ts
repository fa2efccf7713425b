import { FEED_KEY, nodeWith, readIfPresent } from '../../../metadata/store-layout';
import type { Crypto } from '../../../ports/crypto';
import { hasFault, type MetadataSession } from '../../../ports/metadata-store';

const KEY_BYTES = 32;
const MAX_WRITES = 4;

/** For a store that anyone can read. It holds no credentials, and a key made there would stay open after it got a login. */
export const NO_FEED_KEY = '';

/**
 * The image holds the SCRAM credentials, and without ACLs any client on the inter-broker listener can ask for it. So the
 * asker must show this key, and with it that it could have read them in the store. The first broker makes it.
 */
export async function feedKeyOf(session: MetadataSession, crypto: Crypto): Promise<string> {
  for (let writes = 1; ; writes++) {
    const stored = await readIfPresent(session, FEED_KEY);
    if (stored !== undefined) return stored.value.key;
    const key = crypto.secretBytes(KEY_BYTES).toString('base64');
    try {
      await session.write([{ type: 'create', ...nodeWith(FEED_KEY, { key }) }]);
      return key;
    } catch (error) {
      if (!hasFault(error, 'conflict', 'failed') || writes === MAX_WRITES) throw error;
    }
  }
}

export function opensFeed(shown: string, feedKey: string, crypto: Crypto): boolean {
  return feedKey === NO_FEED_KEY || crypto.isSameSecret(Buffer.from(shown), Buffer.from(feedKey));
}
