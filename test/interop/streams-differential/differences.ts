import { stream, tumble } from './cases';
import { chain, type Input, type Tree } from './plan';

/** One that docs/streams/differences.md lists, against Java as it comes: RocksDB, with nothing worked around. */
interface Difference {
  title: string;
  last: Tree;
  inputs: Input[];
  /** The last step's values, each after the index of the input that caused it. */
  java: string[];
  ours: string[];
}

/** Each is `topic key value timestamp`, with `-` for no key. */
function records(...lines: string[]): Input[] {
  return lines.map((line) => {
    const [topic = '', key = '', value = '', timestamp] = line.split(' ');
    return { topic, key: key === '-' ? null : key, value, timestamp: Number(timestamp) };
  });
}

const joined = (op: string, ms: number, graceMs: number) =>
  chain(stream(), { op, other: stream('b'), reach: { beforeMs: ms, afterMs: ms, graceMs } });
const sessions = { type: 'session', sizeMs: 5, graceMs: 0 } as const;

// A regrouped aggregate is its own history: `+` or `-`, the group, and the row's key and value.
const COUNTS = ['0: 0+k0k0:1', '1: 0+k0k0:1-k0k0:1', '1: 0+k1k0:2', '2: 0+k1k0:2-k1k0:2+k1k0:3'];
const SLIDES = ['0: 0+k0k0@5-10:x', '1: 0+k0k0@5-10:x+k0k0@11-16:y'];

export const DIFFERENCES: Difference[] = [
  {
    title: 'repartition keeps a record without a key',
    last: chain(stream(), 'repartition'),
    inputs: records('a - x 1'),
    java: [],
    ours: ['0: x'],
  },
  {
    title: "an initializer's value is never subtracted from a group",
    last: chain(stream(), 'count', 'aggregate'),
    inputs: records('a k0 x 1', 'a k0 x 2', 'a k0 x 3', 'a k1 x 4'),
    java: [...COUNTS, '3: 0+k0k0:1-k0k0:1-k0k1:0+k0k1:1'],
    ours: [...COUNTS, '3: 0+k0k0:1-k0k0:1+k0k1:1'],
  },
  {
    title: "a new sliding window doesn't subtract the window that it began from",
    last: chain(stream(), { op: 'reduce', windows: { type: 'sliding', sizeMs: 5, graceMs: 0 } }, 'aggregate'),
    inputs: records('a k0 x 10', 'a k0 y 12'),
    java: [...SLIDES, '1: 0+k0k0@5-10:x+k0k0@11-16:y-k0k0@7-12:x'],
    ours: SLIDES,
  },
  {
    title: "a second record in a session of one instant subtracts the session's old value",
    last: chain(stream(), { op: 'reduce', windows: sessions }, 'aggregate'),
    inputs: records('a k0 x 10', 'a k0 y 10'),
    java: ['0: 0+k0k0@10-10:x'],
    ours: ['0: 0+k0k0@10-10:x', '1: 0+k0k0@10-10:x-k0k0@10-10:x'],
  },
  {
    title: "a window's final result survives a jump in time",
    last: chain(stream(), { op: 'reduce', windows: tumble(5, 0), isFinal: true }),
    inputs: records('a k0 x 10', 'a k0 y 100'),
    java: [],
    ours: ['1: x'],
  },
  {
    title: "a session's final result survives a jump in time",
    last: chain(stream(), { op: 'reduce', windows: sessions, isFinal: true }),
    inputs: records('a k0 x 10', 'a k0 y 200000'),
    java: [],
    ours: ['1: x'],
  },
  {
    title: 'a session can be extended in its last millisecond',
    last: chain(stream(), { op: 'reduce', windows: sessions }),
    inputs: records('a k0 x 10', 'a k1 y 15', 'a k0 z 15'),
    java: ['0: x', '1: y', '2: z'],
    ours: ['0: x', '1: y', '2: null', '2: x+z'],
  },
  {
    title: "a record finds its partner in its window's last millisecond",
    last: joined('join', 5, 0),
    inputs: records('a k0 x 10', 'a k1 y 20', 'b k0 z 15'),
    java: [],
    ours: ['2: k0[x|z]'],
  },
  {
    title: "an unmatched record doesn't wait for the windows of later ones",
    last: joined('leftJoin', 5, 0),
    inputs: records('a k0 w 10', 'a k0 x 12', 'a k0 y 15', 'b k1 z 16', 'b k1 z 18', 'b k1 z 21'),
    java: ['3: k0[w|null]', '5: k0[x|null]', '5: k0[y|null]'],
    ours: ['3: k0[w|null]', '4: k0[x|null]', '5: k0[y|null]'],
  },
];
