import type { Direction, Progress, RecordRow, SearchStep, Unread } from '../../../api/records';
import { mergedByReason, sortedByTime } from '../rows';

/** A search rests after this many hits, until it is told to continue. */
const HITS_PER_RUN = 100;
/** To continue with more than this on the page clears them first. */
const MAX_HITS_TO_KEEP = 400;

export interface Search {
  readonly hits: readonly RecordRow[];
  /** With those that were cleared. */
  readonly hitCount: number;
  readonly restsAtHitCount: number;
  /** Undefined until the first answer. */
  readonly progress: Progress | undefined;
  readonly unread: readonly Unread[];
}

export const NEW_SEARCH: Search = {
  hits: [],
  hitCount: 0,
  restsAtHitCount: HITS_PER_RUN,
  progress: undefined,
  unread: [],
};

export function searchAfter(search: Search, { rows, unread, ...progress }: SearchStep, toward: Direction): Search {
  return {
    ...search,
    hits: rows.length === 0 ? search.hits : sortedByTime([...search.hits, ...rows], toward),
    hitCount: search.hitCount + rows.length,
    progress,
    unread: mergedByReason([...search.unread, ...unread]),
  };
}

export function goesOn({ progress, hitCount, restsAtHitCount }: Search): boolean {
  return progress?.cursor !== null && hitCount < restsAtHitCount;
}

export function continued(search: Search): Search {
  const hits = search.hits.length > MAX_HITS_TO_KEEP ? [] : search.hits;
  return { ...search, hits, restsAtHitCount: search.hitCount + HITS_PER_RUN };
}
