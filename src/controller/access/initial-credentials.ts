import { credentialKey, type ScramCredential } from '../../metadata/access-image';
import { missingBranchSteps } from '../../metadata/access-layout';
import type { ImageDelta } from '../../metadata/image-delta';
import { INITIAL_CREDENTIALS, nodeWith, readIfPresent } from '../../metadata/store-layout';
import { deltaSteps, type WriteStep } from '../../metadata/store-writes';
import type { Host } from '../../ports/host';
import type { MetadataSession } from '../../ports/metadata-store';
import type { ClusterState } from '../plan';
import { AccessEdits } from './access-edits';

const MAX_REMEMBERED_KEYS = 1000;

/** One that the settings ask for, so that somebody can log in to make the others. */
export interface InitialCredential {
  readonly user: string;
  readonly mechanism: ScramCredential['mechanism'];
  /** Slow by design, and called only for one that is to be stored. */
  derive(): Promise<ScramCredential>;
}

/** The store remembers each that was ever asked for, so a setting can't bring back a deleted user or an old password. */
export async function planInitialCredentials(
  state: ClusterState,
  wanted: readonly InitialCredential[],
  session: MetadataSession,
  { logger, random }: Pick<Host, 'logger' | 'random'>,
): Promise<{ delta: ImageDelta; steps: WriteStep[] }> {
  const remembered = await readIfPresent(session, INITIAL_CREDENTIALS);
  const keys = new Set(remembered?.value.keys);
  const knownCount = keys.size;
  const edits = new AccessEdits(state, random);
  for (const initial of wanted) {
    const { user } = initial;
    const key = credentialKey(user, initial.mechanism);
    if (keys.has(key)) continue;
    const refused = edits.get(key) ? undefined : edits.put({ kind: 'scram', user, credential: await initial.derive() });
    if (refused === undefined) keys.add(key);
    else logger.warn("Can't store an initial SCRAM credential", { user, cause: refused.errorMessage });
  }
  if (keys.size === knownCount) return { delta: [], steps: [] };
  const { delta } = edits;
  const memory = nodeWith(INITIAL_CREDENTIALS, { keys: [...keys].slice(-MAX_REMEMBERED_KEYS) });
  const steps = [...(await missingBranchSteps(session, delta)), ...deltaSteps(state.image, delta)];
  return { delta, steps: [...steps, [{ type: remembered ? 'set' : 'create', ...memory }]] };
}
