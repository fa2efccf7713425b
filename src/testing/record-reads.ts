import { quoted } from '../base/settings/quoted';
import type { ConsumerRecord } from '../client/api/common';
import { checkChoice, checkFunction, checkTopic, checkWhole } from '../client/arguments';
import { decoderOf } from '../client/consumer/handing/decoding';
import { serdes } from '../client/serdes';
import type { Deserializer, ReadOptions, RecordWaitOptions, TestRecord } from './api/records';
import type { Calls } from './calls';
import { waitedInVain } from './engine/errand';
import { MAX_READ_RECORDS, type Reading } from './engine/reading';

// The test's deserializers and conditions run here, on its own thread.

const READ_OPTIONS = ['key', 'value', 'isolationLevel'];
const TEXT: Deserializer<unknown> = serdes.string;
const RECORDS_SHOWN = 5;
/** More than `quoted` shows. */
const BYTES_SHOWN = 1024;
/** For the records that arrived just in time to be examined. */
const GRACE_MS = 250;

export async function read<Key, Value>(
  { call, waitOf }: Calls,
  topic: string,
  options: ReadOptions<Key, Value>,
): Promise<TestRecord<Key, Value>[]> {
  const wait = waitOf('read', options, READ_OPTIONS);
  const decode = testDecoderOf('read', options);
  const records: TestRecord<Key, Value>[] = [];
  for (const raw of await call('read', readingOf('read', topic, options), wait)) records.push(await decode(raw));
  return records;
}

export async function waitForRecords<Key, Value>(
  { call, waitOf }: Calls,
  topic: string,
  options: RecordWaitOptions<Key, Value>,
): Promise<TestRecord<Key, Value>[]> {
  const caller = 'waitForRecords';
  const { timeoutMs, signal } = waitOf(caller, options, [...READ_OPTIONS, 'count', 'where']);
  const { count = 1, where } = options;
  checkWhole(caller, 'count', count, 1, MAX_READ_RECORDS);
  if (where !== undefined) checkFunction(caller, 'where', where);
  const reading = readingOf(caller, topic, options);
  const decode = testDecoderOf(caller, options);

  const matches: TestRecord<Key, Value>[] = [];
  const seen = { count: 0, last: [] as ConsumerRecord[] };
  const ending = new AbortController();
  const examine = async (records: readonly ConsumerRecord[]): Promise<void> => {
    seen.count += records.length;
    seen.last = [...seen.last, ...records].slice(-RECORDS_SHOWN);
    for (const raw of records) {
      if (ending.signal.aborted) return;
      const record = await decode(raw);
      if ((where === undefined || (await where(record))) && matches.push(record) === count) ending.abort();
    }
  };
  let examined = Promise.resolve();
  let thrown: { error: unknown } | undefined;
  const onRecords = (records: readonly ConsumerRecord[]): void => {
    examined = examined
      .then(() => examine(records))
      .catch((error: unknown) => {
        thrown ??= { error };
        ending.abort();
      });
  };
  const follow = async (): Promise<string | undefined> => {
    const obstacle = await call('follow', reading, { timeoutMs, signal: ending.signal, onRecords });
    // A condition or a deserializer may never settle.
    const grace = call('pause', undefined, { timeoutMs: GRACE_MS, signal: ending.signal });
    const stuck = grace.then(() => 'The condition or a deserializer has not finished with them.');
    return Promise.race([examined.then(() => obstacle), stuck]);
  };
  const abort = (): void => ending.abort(signal?.reason);
  if (signal?.aborted) abort();
  signal?.addEventListener('abort', abort);
  const [followed] = await Promise.allSettled([follow()]);
  signal?.removeEventListener('abort', abort);
  ending.abort();
  if (thrown !== undefined) throw thrown.error;
  if (matches.length === count) return matches;
  if (followed.status === 'rejected') throw followed.reason;

  const what = `${count} ${where ? 'matching ' : ''}${count === 1 ? 'record' : 'records'} in ${topic}`;
  const tally =
    seen.count === 0 ? 'Saw none.' : `Saw ${seen.count}${where ? `, of which ${matches.length} matched` : ''}.`;
  const examples = seen.last.map((record) => `\n  ${describe(record)}`).join('');
  const heading = seen.count > RECORDS_SHOWN ? ` The last ${RECORDS_SHOWN}:` : '';
  throw waitedInVain(timeoutMs, what, `${tally}${followed.value ? ` ${followed.value}` : ''}${heading}${examples}`);
}

function readingOf(
  caller: string,
  topic: string,
  { isolationLevel = 'read_committed' }: ReadOptions<unknown, unknown>,
): Reading {
  return {
    topic: checkTopic(caller, topic),
    isolationLevel: checkChoice(caller, 'isolationLevel', isolationLevel, ['read_committed', 'read_uncommitted']),
  };
}

/** From a worker, a Buffer arrives as plain bytes. */
function bufferOf(bytes: Uint8Array | null): Buffer | null {
  return bytes && Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** The result is made anew, as `toStrictEqual` tells the objects of Jest's realm from those that a worker has sent. */
function testDecoderOf<Key, Value>(
  caller: string,
  { key = TEXT as Deserializer<Key>, value = TEXT as Deserializer<Value> }: ReadOptions<Key, Value>,
): (raw: ConsumerRecord) => Promise<TestRecord<Key, Value>> {
  const decode = decoderOf(caller, { key, value });
  return async (raw) => ({
    ...(await decode({ ...raw, key: bufferOf(raw.key), value: bufferOf(raw.value) })),
    headers: Object.fromEntries(raw.headers.map((each) => [each.key, bufferOf(each.value)?.toString() ?? null])),
  });
}

function describe({ partition, offset, key, value }: ConsumerRecord): string {
  const shown = (bytes: Buffer | null): string => {
    const text = bufferOf(bytes)?.toString('utf8', 0, BYTES_SHOWN);
    return text === undefined ? 'null' : quoted(text);
  };
  return `partition ${partition}, offset ${offset}: key ${shown(key)}, value ${shown(value)}`;
}
