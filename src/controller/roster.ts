import { continues } from '../base/continuity-id';
import type { BrokerImage } from '../metadata/cluster-image';
import type { ImageChange, ImageDelta } from '../metadata/image-delta';
import type { RosterEntry } from '../metadata/store-layout';

/** The roster is one node. A broker that it forgets counts, when it returns, as one that may have lost records. */
export const MAX_ABSENT_BROKERS = 1000;

export type Brokers = ReadonlyMap<number, BrokerImage>;

/** Every known broker, live or not, with the last of its registrations that the partitions take account of. */
export type Roster = ReadonlyMap<number, RosterEntry>;

/** How the live brokers differ from the roster. */
export interface Membership {
  readonly brokers: Brokers;
  /** Those that have registered since. */
  readonly arrived: ReadonlySet<number>;
  /** Those of them that may have lost records. */
  readonly lossy: ReadonlySet<number>;
}

/** Whether the broker may be given a leadership, a place in an ISR or a new partition. */
export function isActive(brokers: Brokers, id: number): boolean {
  return brokers.get(id)?.isStopping === false;
}

/** `stopRequests` holds the epochs of registrations, by broker id. */
export function membershipOf(
  roster: Roster,
  registered: readonly BrokerImage[],
  stopRequests: ReadonlyMap<number, number>,
): Membership {
  const brokers = new Map<number, BrokerImage>();
  const arrived = new Set<number>();
  const lossy = new Set<number>();
  for (const broker of registered) {
    const { id, epoch, continuityId } = broker;
    const entry = roster.get(id);
    if (!continues(continuityId, entry?.continuity_id)) lossy.add(id);
    if (entry?.epoch !== epoch || lossy.has(id)) arrived.add(id);
    const isStopping = stopRequests.get(id) === epoch || (!arrived.has(id) && entry?.stopping === true);
    brokers.set(id, { ...broker, isStopping });
  }
  return { brokers, arrived, lossy };
}

/** The same roster if it is up to date. */
export function rosterWith(roster: Roster, { brokers, arrived }: Membership): Roster {
  const live = [...brokers.values()];
  if (arrived.size === 0 && live.every(({ id, isStopping }) => roster.get(id)?.stopping === isStopping)) return roster;
  const absent = [...roster].filter(([id]) => !brokers.has(id)).sort(([, left], [, right]) => right.epoch - left.epoch);
  const next = new Map(absent.slice(0, MAX_ABSENT_BROKERS));
  for (const { id, epoch, continuityId, isStopping } of live) {
    next.set(id, { epoch, continuity_id: continuityId, stopping: isStopping });
  }
  return next;
}

export function brokerChanges(known: Brokers, live: Brokers): ImageDelta {
  const changes: ImageChange[] = [];
  for (const brokerId of known.keys()) if (!live.has(brokerId)) changes.push({ type: 'broker-gone', brokerId });
  for (const broker of live.values()) {
    const before = known.get(broker.id);
    if (before?.epoch !== broker.epoch || before.isStopping !== broker.isStopping) {
      changes.push({ type: 'broker-registered', broker });
    }
  }
  return changes;
}
