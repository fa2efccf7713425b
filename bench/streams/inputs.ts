import { serdes, type ProducerRecord } from '../../src/entry/client';
import { GRACE_MS, valueOfKey, WINDOW_MS, type Job } from './job';

const WORDS_PER_LINE = 10;
const VOCABULARY = 50_000;
const CUSTOMERS = 10_000;
/** Of event time, so that a window has about six orders from each customer. */
const MS_PER_ORDER = 1;

type InputRecord = Omit<ProducerRecord, 'topic'>;

/** The same on every run. */
export interface Input {
  readonly topology: Job['topology'];
  /** How many reach the store. */
  readonly count: number;
  readonly records: Iterable<InputRecord>;
  /** The last output for each key. It is whole once the records have been read. */
  readonly expected: ReadonlyMap<string, number>;
}

/** A one-to-one map of the 32-bit numbers that leaves no order. */
function scatter(index: number): number {
  const mixed = Math.imul(index ^ (index >>> 16), 0x85ebca6b);
  const again = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
  return (again ^ (again >>> 16)) >>> 0;
}

const fractionOf = (index: number) => scatter(index) / 2 ** 32;

/** A word's frequency falls with its rank, as in prose. */
export function linesOfWords(wordCount: number): Input {
  const lineCount = Math.ceil(wordCount / WORDS_PER_LINE);
  const expected = new Map<string, number>();
  function* records() {
    for (let line = 0; line < lineCount; line++) {
      const words = Array.from({ length: WORDS_PER_LINE }, (_, index) => {
        const word = `word${Math.floor(VOCABULARY ** fractionOf(line * WORDS_PER_LINE + index)).toString(36)}`;
        expected.set(word, (expected.get(word) ?? 0) + 1);
        return word;
      });
      yield { key: String(line), value: words.join(' ') };
    }
  }
  return { topology: 'words', count: lineCount * WORDS_PER_LINE, records: records(), expected };
}

/** They are out of order, within the grace. */
export function orders(count: number): Input {
  const startMs = Math.floor((Date.now() - count * MS_PER_ORDER) / WINDOW_MS) * WINDOW_MS;
  const expected = new Map<string, number>();
  function* records() {
    for (let index = 0; index < count; index++) {
      const key = `customer-${scatter(3 * index) % CUSTOMERS}`;
      const amount = scatter(3 * index + 1) % 1000;
      const timestamp = startMs + index * MS_PER_ORDER - (scatter(3 * index + 2) % GRACE_MS);
      const windowed = `${key} ${timestamp - (timestamp % WINDOW_MS)}`;
      expected.set(windowed, (expected.get(windowed) ?? 0) + amount);
      yield { key, value: serdes.int32.serialize(amount, '') as Uint8Array, timestamp };
    }
  }
  return { topology: 'sums', count, records: records(), expected };
}

/** In no order, which is the worst for a B-tree. */
export function distinctKeys(count: number): Input {
  function* records() {
    for (let index = 0; index < count; index++) {
      const key = `account-${scatter(index).toString(16).padStart(8, '0')}`;
      yield { key, value: valueOfKey(key) };
    }
  }
  return { topology: 'keys', count, records: records(), expected: new Map() };
}
