import { serdes } from '../../../src/client/serdes';
import {
  EmitStrategy,
  JoinWindows,
  SessionWindows,
  SlidingWindows,
  StreamsBuilder,
  TimeWindows,
  type GlobalKTable,
  type KStream,
  type KTable,
  type Topology,
} from '../../../src/entry/streams';
import { addProcessor, show, type Text } from './our-processors';
import { pick, type Plan } from './plan';

type Step = Plan[number];
type Stream = KStream<Text, Text>;
/** Its keys may really be windowed, and its values counts. The functions only make text of them. */
type Table = KTable<string, string>;

const TEXTS = { key: serdes.string, value: serdes.string };

const keyFor = (value: Text) => (pick(value, 7) === 0 ? null : `k${pick(value, 3)}`);
const result = (step: Step, text: string) => (step.givesNulls && pick(text, 5) === 0 ? null : text);
const copies = (value: Text) => ['a', 'b', 'c'].slice(0, pick(value, 4)).map((letter) => `${value}${letter}`);
const isKept = (key: Text, value: Text) => pick(`${show(key)}${value}`, 3) > 0;
const stored = ({ name }: Step) => ({ name, value: serdes.string });
const isTable = (made: unknown): made is Table => 'toStream' in (made as object);
const isStream = (made: unknown): made is Stream => 'toTable' in (made as object);

/** The calls end in another order than they began. */
function slowly<First extends Text, Result>(call: (first: First, second: Text) => Result) {
  return async (first: First, second: Text) => {
    for (let turns = pick(`${first}${second}`, 40); turns > 0; turns--) await Promise.resolve();
    return call(first, second);
  };
}

/** Builds a plan's topology, with the same functions as the peer's Plan.java. Late records go to the topic `late`. */
export function ourTopology(plan: Plan): Topology {
  const builder = new StreamsBuilder();
  const made: unknown[] = [];
  for (const step of plan) {
    const [from, other] = [made[step.from ?? -1], made[step.other ?? -1]];
    let next: unknown;
    if (from === undefined) next = source(builder, step);
    else if (isTable(from)) next = afterTable(from, step, other as Table);
    else if (step.op === 'process') next = addProcessor(builder, from as Stream, step);
    else next = afterStream(from as Stream, step, other);
    const output = isTable(next) ? next.toStream() : next;
    if (isStream(output)) output.to(`out-${made.length}`);
    made.push(next);
  }
  return builder.build();
}

function source(builder: StreamsBuilder, { op, topic = '', name, shiftMs }: Step) {
  if (op === 'globalTable') return builder.globalTable(topic, { ...TEXTS, name });
  const timestampExtractor =
    shiftMs === undefined
      ? undefined
      : ({ timestamp, value }: { timestamp: number; value: Text }) => timestamp + pick(value, shiftMs);
  const options = { ...TEXTS, timestampExtractor };
  return op === 'table' ? builder.table(topic, { ...options, name }) : builder.stream(topic, options);
}

function afterStream(stream: Stream, step: Step, other: unknown): unknown {
  const { op, isAsync } = step;
  const options = { concurrency: 3 };
  const toPair = (key: Text, value: Text) => [keyFor(value), result(step, `${key}:${value}`)] as const;
  const toValue = (value: Text, key: Text) => result(step, `${key}:${value}`);
  const toValues = (value: Text, key: Text) => copies(`${key}:${value}`);
  let seen = '';
  const see = (key: Text, value: Text) => (seen = `${key}:${value}`);
  switch (op) {
    case 'filter':
      return isAsync ? stream.filterAsync(slowly(isKept), options) : stream.filter(isKept);
    case 'filterNot':
      return stream.filterNot(isKept);
    case 'map':
      return isAsync ? stream.mapAsync(slowly(toPair), options) : stream.map(toPair);
    case 'mapValues':
      return isAsync ? stream.mapValuesAsync(slowly(toValue), options) : stream.mapValues(toValue);
    case 'flatMap':
      return stream.flatMap((key, value) => copies(value).map((copy) => [keyFor(copy), `${key}:${copy}`] as const));
    case 'flatMapValues':
      return isAsync ? stream.flatMapValuesAsync(slowly(toValues), options) : stream.flatMapValues(toValues);
    case 'selectKey':
      return stream.selectKey((key, value) => keyFor(`${key}:${value}`));
    case 'peek':
      return stream.peek(see).mapValues((value) => `${seen}/${value}`);
    case 'foreach':
      stream.foreach(see);
      return stream.mapValues((value) => `${seen}/${value}`);
    case 'split':
      return split(stream, step);
    case 'merge':
      return stream.merge(other as Stream);
    case 'repartition':
      return stream.repartition(TEXTS);
    case 'toTable':
      return stream.toTable({ ...TEXTS, name: step.name });
    default:
      return other === undefined ? fold(stream, step) : join(stream, step, other);
  }
}

function split(stream: Stream, { hasDefault }: Step) {
  const branched = stream
    .split()
    .branch('a', (_, value) => pick(value, 2) === 0)
    .branch('b', (key, value) => pick(`${key}:${value}`, 3) === 0);
  return Object.entries<Stream>(hasDefault ? branched.defaultBranch('c') : branched.noDefaultBranch())
    .map(([name, branch]) => branch.mapValues((value) => `${name}:${value}`))
    .reduce((all, branch) => all.merge(branch));
}

function fold(stream: Stream, step: Step) {
  const { op, name, windows, retentionMs } = step;
  const grouped = step.isRegrouped ? stream.groupBy((_, value) => keyFor(value), TEXTS) : stream.groupByKey(TEXTS);
  const reducer = (sum: Text, value: Text) => result(step, `${sum}+${value}`) as string;
  const adder = (key: string, value: Text, sum: Text) => result(step, `${sum}+${key}${value}`);
  if (windows === undefined) {
    if (op === 'count') return grouped.count({ name });
    return op === 'reduce' ? grouped.reduce(reducer, { name }) : grouped.aggregate(() => '0', adder, stored(step));
  }
  const { type, sizeMs, advanceMs = sizeMs, graceMs } = windows;
  const sessions = () => grouped.windowedBy(SessionWindows.ofInactivityGapAndGrace(sizeMs, graceMs));
  const spans = () =>
    grouped.windowedBy(
      type === 'sliding'
        ? SlidingWindows.ofTimeDifferenceAndGrace(sizeMs, graceMs)
        : TimeWindows.ofSizeAndGrace(sizeMs, graceMs).advanceBy(advanceMs),
    );
  const windowed = type === 'session' ? sessions() : spans();
  windowed.emitStrategy(step.isFinal ? EmitStrategy.onWindowClose() : EmitStrategy.onWindowUpdate());
  windowed.onLate((late) => late.to('late'));
  if (op === 'count') return windowed.count({ name, retentionMs });
  if (op === 'reduce') return windowed.reduce(reducer, { name, retentionMs });
  const options = { ...stored(step), retentionMs };
  if (type !== 'session') return (windowed as ReturnType<typeof spans>).aggregate(() => '0', adder, options);
  const merger = (key: string, left: Text, right: Text) => `(${left}${key}${right})`;
  return (windowed as ReturnType<typeof sessions>).aggregate<Text>(() => '0', adder, merger, options);
}

function join(stream: Stream, step: Step, other: unknown) {
  const { op, reach } = step;
  const joiner = (left: Text, right: Text, key: Text) => result(step, `${key}[${left}|${right}]`);
  if (isTable(other)) return op === 'join' ? stream.join(other, joiner, TEXTS) : stream.leftJoin(other, joiner, TEXTS);
  if (reach === undefined) {
    const table = other as GlobalKTable<string, string>;
    const selector = (key: Text, value: Text) => keyFor(`${key}:${value}`);
    return op === 'join' ? stream.join(table, selector, joiner) : stream.leftJoin(table, selector, joiner);
  }
  const windows = JoinWindows.ofTimeDifferenceAndGrace(reach.beforeMs, reach.graceMs).after(reach.afterMs);
  return stream[op as 'outerJoin'](other as Stream, joiner, windows, { ...TEXTS, otherValue: serdes.string });
}

function afterTable(table: Table, step: Step, other: Table | undefined): unknown {
  const { op, name } = step;
  if (other !== undefined) {
    return table[op as 'outerJoin'](other, (left, right) => result(step, `[${left}|${right}]`), stored(step));
  }
  switch (op) {
    case 'filter':
    case 'filterNot':
      return table[op](isKept, { name });
    case 'mapValues':
      return table.mapValues((value, key) => result(step, `${show(key)}:${value}`), stored(step));
    case 'toStream':
      return table.toStream();
    case 'selectKey':
      return table.toStream((key, value) => keyFor(`${show(key)}:${value}`));
    default:
      return regroup(table, step);
  }
}

function regroup(table: Table, step: Step) {
  const { op, name } = step;
  const grouped = table.groupBy((key, value) => [keyFor(value), result(step, `${show(key)}:${value}`)], TEXTS);
  if (op === 'count') return grouped.count({ name });
  const reducer = (sign: string) => (sum: string, value: string) => result(step, sum + sign + value) as string;
  if (op === 'reduce') return grouped.reduce(reducer('+'), reducer('-'), { name });
  const folder = (sign: string) => (key: string, value: string, sum: Text) =>
    result(step, `${sum}${sign}${key}${value}`);
  return grouped.aggregate(() => '0', folder('+'), folder('-'), stored(step));
}
