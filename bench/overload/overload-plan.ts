export const TOPICS = {
  /** Its partitions make Metadata replies large. */
  wide: 'wide',
  /** Holds records for large fetches. */
  full: 'full',
  swollen: 'swollen',
  healthy: 'healthy',
};
export const WIDE_PARTITIONS = 5000;
export const FULL_PARTITIONS = 50;

/** How many connections of each kind are kept up. One that the broker closes is made again, unless it is idle. */
export const CROWD = {
  idle: 5000,
  /** Announce 100 MB, send a few bytes, and stall. */
  announcing: 500,
  /** Announce 100 MB, send 90 MB as fast as it is taken, and stall. */
  sendingMuch: 20,
  /** Announce 1 MB, the size of an ordinary request, send 900 kB, and stall. */
  sendingSome: 200,
  unreadFetches: 100,
  unreadMetadata: 100,
  /** For each swollen batch. Each sends its next as soon as it has the refusal. */
  swollen: 2,
};

/** What the crowd saw, which shows that each kind reached the broker. */
export interface CrowdReport {
  readonly idleOpen: number;
  /** The most that one connection got the broker to take of a 100 MB frame. */
  readonly mostSentBytes: number;
  readonly closedByBroker: Record<string, number>;
  /** The error codes that each swollen batch got. */
  readonly refusals: Record<string, number[]>;
}
