import type { LogHealth } from './log-health';
import { emptyRead, type LogReader, type ReadLimit, type ReadResult } from './log-reader';
import type { LogState } from './log-state';
import { spotCheck } from './spot-check';
import { ClosedError, LogDamageError } from './storage-errors';
import { TimeLookup, type TimeLookupResult } from './time-lookup';

/**
 * Reads of a log that may change while they wait for the disk. A truncation ends them. When retention or the cleaner
 * takes a segment from under one, it begins again. See `Log` for what each returns.
 */
export class LogQueries {
  constructor(
    private readonly state: LogState,
    private readonly reader: LogReader,
    private readonly health: LogHealth,
  ) {}

  read(offset: number, maxBytes: number, atLeastOneBatch: boolean, upTo: ReadLimit): ReadResult | Promise<ReadResult> {
    const { state, health } = this;
    if (!health.isUsable) return emptyRead(health.unavailable());
    try {
      const result = this.reader.read(offset, maxBytes, atLeastOneBatch, upTo);
      if (!(result instanceof Promise)) return result;
      const { truncationCount } = state;
      return result.catch((error: unknown) => {
        if (state.truncationCount !== truncationCount) return emptyRead(health.unavailable());
        if (error instanceof ClosedError) return this.read(offset, maxBytes, atLeastOneBatch, upTo);
        return emptyRead(health.fail(error));
      });
    } catch (error) {
      return emptyRead(health.fail(error));
    }
  }

  async lookUp(search: (lookup: TimeLookup) => Promise<TimeLookupResult>): Promise<TimeLookupResult> {
    const { state, health } = this;
    const { truncationCount } = state;
    while (health.isUsable) {
      const [outcome] = await Promise.allSettled([search(new TimeLookup(state))]);
      if (state.truncationCount !== truncationCount) break;
      if (outcome.status === 'fulfilled') return outcome.value;
      if (!(outcome.reason instanceof ClosedError)) return health.fail(outcome.reason);
    }
    return health.unavailable();
  }

  async findDamageAround(offset: number): Promise<LogDamageError | undefined> {
    const { state, health } = this;
    const { truncationCount } = state;
    const segment = state.segmentFrom(offset);
    if (!health.isUsable || segment === undefined) return undefined;
    try {
      await spotCheck(segment, offset);
    } catch (error) {
      if (state.truncationCount !== truncationCount || !state.segments.includes(segment)) return undefined;
      if (error instanceof LogDamageError) return error;
      health.fail(error);
    }
    return undefined;
  }
}
