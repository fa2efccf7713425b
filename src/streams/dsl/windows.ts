import type { Serde } from '../../client/api/serde';
import { checkMethods, checkNames, checkWhole } from '../../client/arguments';
import type {
  EmitStrategyFactory,
  JoinWindows,
  JoinWindowsFactory,
  SessionWindows,
  SessionWindowsFactory,
  SlidingWindows,
  SlidingWindowsFactory,
  TimeWindows,
  TimeWindowsFactory,
  Windowed,
} from '../api/windows';
import { deserialize, serialize, toBuffer } from '../state/byte-strings';
import { WINDOW_SUFFIX_BYTES } from '../topology/partitioning';

/** Over a thousand years, and small enough that sums of them stay exact. */
export const MAX_DURATION_MS = 2 ** 45;
/** Each record is added to all the hopping windows that hold it. */
const MAX_WINDOWS_PER_RECORD = 10_000;

function duration(caller: string, name: string, value: unknown, min = 0): number {
  return checkWhole(caller, name, value, min, MAX_DURATION_MS);
}

function timeWindows(sizeMs: number, advanceMs: number, graceMs: number): TimeWindows {
  const leastAdvanceMs = Math.ceil(sizeMs / MAX_WINDOWS_PER_RECORD);
  return Object.freeze({
    type: 'time',
    sizeMs: duration('TimeWindows', 'sizeMs', sizeMs, 1),
    advanceMs,
    graceMs: duration('TimeWindows', 'graceMs', graceMs),
    advanceBy: (ms: number) =>
      timeWindows(sizeMs, checkWhole('advanceBy', 'advanceMs', ms, leastAdvanceMs, sizeMs), graceMs),
  });
}

export const timeWindowsFactory: TimeWindowsFactory = {
  ofSizeWithNoGrace: (sizeMs) => timeWindows(sizeMs, sizeMs, 0),
  ofSizeAndGrace: (sizeMs, graceMs) => timeWindows(sizeMs, sizeMs, graceMs),
};

export const slidingWindowsFactory: SlidingWindowsFactory = {
  ofTimeDifferenceWithNoGrace: (timeDifferenceMs) =>
    slidingWindowsFactory.ofTimeDifferenceAndGrace(timeDifferenceMs, 0),
  ofTimeDifferenceAndGrace: (timeDifferenceMs, graceMs) =>
    Object.freeze({
      type: 'sliding',
      timeDifferenceMs: duration('SlidingWindows', 'timeDifferenceMs', timeDifferenceMs, 1),
      graceMs: duration('SlidingWindows', 'graceMs', graceMs),
    }),
};

export const sessionWindowsFactory: SessionWindowsFactory = {
  ofInactivityGapWithNoGrace: (inactivityGapMs) => sessionWindowsFactory.ofInactivityGapAndGrace(inactivityGapMs, 0),
  ofInactivityGapAndGrace: (inactivityGapMs, graceMs) =>
    Object.freeze({
      type: 'session',
      inactivityGapMs: duration('SessionWindows', 'inactivityGapMs', inactivityGapMs, 1),
      graceMs: duration('SessionWindows', 'graceMs', graceMs),
    }),
};

function joinWindows(beforeMs: number, afterMs: number, graceMs: number): JoinWindows {
  return Object.freeze({
    type: 'join',
    beforeMs: duration('JoinWindows', 'the time difference', beforeMs),
    afterMs: duration('JoinWindows', 'the time difference', afterMs),
    graceMs: duration('JoinWindows', 'graceMs', graceMs),
    before: (ms: number) => joinWindows(ms, afterMs, graceMs),
    after: (ms: number) => joinWindows(beforeMs, ms, graceMs),
  });
}

export const joinWindowsFactory: JoinWindowsFactory = {
  ofTimeDifferenceWithNoGrace: (timeDifferenceMs) => joinWindows(timeDifferenceMs, timeDifferenceMs, 0),
  ofTimeDifferenceAndGrace: (timeDifferenceMs, graceMs) => joinWindows(timeDifferenceMs, timeDifferenceMs, graceMs),
};

/** Windows are plain objects, so one may have been copied and changed. A wrong duration would make every record late. */
export function checkDurations(given: unknown): void {
  const windows = given as TimeWindows | SlidingWindows | SessionWindows | JoinWindows | null | undefined;
  if (windows?.type === 'time')
    timeWindows(windows.sizeMs, windows.sizeMs, windows.graceMs).advanceBy(windows.advanceMs);
  if (windows?.type === 'sliding')
    slidingWindowsFactory.ofTimeDifferenceAndGrace(windows.timeDifferenceMs, windows.graceMs);
  if (windows?.type === 'session')
    sessionWindowsFactory.ofInactivityGapAndGrace(windows.inactivityGapMs, windows.graceMs);
  if (windows?.type === 'join') joinWindows(windows.beforeMs, windows.afterMs, windows.graceMs);
}

export const emitStrategyFactory: EmitStrategyFactory = {
  onWindowUpdate: () => ({ type: 'update', idleTimeoutMs: undefined }),
  onWindowClose(options = {}) {
    checkNames('onWindowClose', options, ['idleTimeoutMs']);
    const { idleTimeoutMs } = options;
    if (idleTimeoutMs !== undefined) duration('onWindowClose', 'idleTimeoutMs', idleTimeoutMs, 1);
    return { type: 'close', idleTimeoutMs };
  },
};

const INT64_BYTES = 8;

/** As Java writes them: the key and then the start, or with no size, as for a session, the key, the end and the start. */
export function windowedSerde<Key>(keys: Serde<Key>, sizeMs?: number): Serde<Windowed<Key>> {
  for (const method of ['serialize', 'deserialize']) checkMethods('windowedSerde', "the key's serde", keys, [method]);
  if (sizeMs !== undefined) duration('windowedSerde', 'sizeMs', sizeMs, 1);
  const suffixBytes = sizeMs === undefined ? 2 * INT64_BYTES : INT64_BYTES;
  const serde: Serde<Windowed<Key>> = {
    serialize({ key, window }, topic) {
      const suffix = Buffer.alloc(suffixBytes);
      if (sizeMs === undefined) suffix.writeBigInt64BE(BigInt(window.end));
      suffix.writeBigInt64BE(BigInt(window.start), suffixBytes - INT64_BYTES);
      return Buffer.concat([toBuffer(serialize(keys, key, topic) ?? ''), suffix]);
    },
    deserialize(bytes, topic) {
      const keyBytes = bytes.length - suffixBytes;
      if (keyBytes < 0) throw new RangeError(`a windowed key has at least ${suffixBytes} bytes, got ${bytes.length}`);
      const start = Number(bytes.readBigInt64BE(bytes.length - INT64_BYTES));
      const end = sizeMs === undefined ? Number(bytes.readBigInt64BE(keyBytes)) : start + sizeMs;
      return { key: deserialize(keys, bytes.subarray(0, keyBytes), topic) as Key, window: { start, end } };
    },
  };
  return Object.assign(serde, { [WINDOW_SUFFIX_BYTES]: suffixBytes });
}
