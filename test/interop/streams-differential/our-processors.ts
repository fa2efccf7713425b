import { serdes } from '../../../src/client/serdes';
import type { KStream, ProcessorContext, StreamsBuilder, Windowed } from '../../../src/entry/streams';
import { pick, type Step } from './plan';

export type Text = string | null;
type Context = ProcessorContext<Text, Text>;
type Use = (context: Context, name: string, key: string, value: Text, time: number) => Text[];

export function show(key: Text | Windowed<string>): string {
  return key !== null && typeof key === 'object' ? `${key.key}@${key.window.start}-${key.window.end}` : String(key);
}

export function rows(entries: Iterable<[string | Windowed<string>, string]>): string[] {
  return [...entries].map(([key, value]) => `${show(key)}=${value}`);
}

const USES: Record<NonNullable<Step['store']>, Use> = {
  'key-value'(context, name, key, value) {
    const store = context.keyValueStore<string, string>(name);
    let before = store.get(key);
    if (pick(value, 5) === 0) before = store.delete(key);
    else store.put(key, value);
    return [before, rows(store.range('k1', key)).join(' '), rows(store.all()).join(' ')];
  },
  window(context, name, key, value, time) {
    const store = context.windowStore<string, string>(name);
    store.put(key, value, time);
    return [
      store.get(key, Math.max(0, time - 1)),
      rows(store.fetch(key, time - 8, time + 2)).join(' '),
      rows(store.fetchAll(time - 6, time + 1))
        .sort()
        .join(' '),
    ];
  },
  session(context, name, key, value, time) {
    const store = context.sessionStore<string, string>(name);
    const session = { key, window: { start: time - (time % 3), end: time } };
    if (value === null) store.remove(session);
    else store.put(session, value);
    return [rows(store.findSessions(key, time - 4, time + 1)).join(' '), rows(store.fetch(key)).join(' ')];
  },
};

function punctuate(context: Context, intervalMs: number) {
  for (const type of ['stream-time', 'wall-clock-time'] as const) {
    let count = 0;
    const schedule = context.schedule(intervalMs, type, () => {
      context.forward({ key: type, value: String(++count) });
      if (count === 12) schedule.cancel();
    });
  }
}

function describing(stream: KStream<Text, Text>) {
  return stream.processValues<Text>((context) => ({
    process({ key, value, timestamp }) {
      const place = context.recordMetadata();
      const facts = [value, place?.topic, place?.offset, context.currentStreamTimeMs(), context.currentSystemTimeMs()];
      context.forward({ key, value: facts.map(String).join(' '), timestamp: timestamp + 1 });
    },
  }));
}

/** The same processors as in the peer's Processors.java. Each writes, and forwards what it then reads. */
export function addProcessor(builder: StreamsBuilder, stream: KStream<Text, Text>, step: Step<number>) {
  const { store: type, name = '', retentionMs = 0, sizeMs = 0, everyMs } = step;
  if (type === undefined) return describing(stream);
  const shape =
    type === 'key-value'
      ? { type }
      : type === 'window'
        ? { type, retentionMs, windowSizeMs: sizeMs }
        : { type, retentionMs };
  builder.addStateStore({ name, key: serdes.string, value: serdes.string, ...shape });
  return stream.process<Text, Text>((context) => {
    if (everyMs !== undefined) punctuate(context, everyMs);
    return {
      process({ key, value, timestamp }) {
        if (key === null) return;
        for (const read of USES[type](context, name, key, value, timestamp)) context.forward({ key, value: read });
      },
    };
  }, name);
}
