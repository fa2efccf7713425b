/** Twice the largest request that clients send by default. */
export const LARGE_FRAME_BYTES = 2 * 1024 * 1024;

/**
 * Frames that are still arriving wait for memory in separate lines, so that one kind can't hold up another.
 * `known` is for a connection that has sent a whole frame of about this size before, and `new` for one that hasn't.
 */
export type LaneName = 'peers' | 'known' | 'new' | 'large';

/** A connection, as its lane sees it. */
export interface Receiver {
  /** The size of the frame that is arriving. */
  readonly frameBytes: number;
  /** The memory that it asks for. */
  readonly wantedBytes: number;
  /** Its frame could not start even if it were whole. */
  readonly isBlocked: boolean;
}

export interface Lane<R extends Receiver> {
  readonly name: LaneName;
  /** Its frames grow while the budget is used up to here. */
  readonly ceilingBytes: number;
  /** In the order that they came. */
  readonly waiting: Set<R>;
  /** It may grow past the ceiling until its frame is whole, so that half-received frames can't wait for each other. */
  finisher: R | undefined;
}

/** In the order that they are served. */
export function lanesFor<R extends Receiver>(budgetBytes: number): Record<LaneName, Lane<R>> {
  const lane = (name: LaneName, share: number): Lane<R> => ({
    name,
    ceilingBytes: budgetBytes * share,
    waiting: new Set(),
    finisher: undefined,
  });
  return {
    peers: lane('peers', 7 / 8),
    known: lane('known', 3 / 4),
    new: lane('new', 9 / 16),
    large: lane('large', 1 / 4),
  };
}

/** The first to have come. Of large frames the smallest, so that a crowd of huge ones doesn't delay the others. */
export function nextFinisher<R extends Receiver>({ name, waiting }: Lane<R>): R | undefined {
  let next: R | undefined;
  for (const receiver of waiting) {
    if (receiver.isBlocked) continue;
    if (name !== 'large') return receiver;
    if (next === undefined || receiver.frameBytes < next.frameBytes) next = receiver;
  }
  return next;
}
