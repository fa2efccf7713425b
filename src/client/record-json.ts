import { nearestName } from '../base/settings/nearest-name';
import { quoted } from '../base/settings/quoted';
import type { ConsumerRecord } from './api/common';
import type { ProducerRecord } from './api/producer';
import { isObject, MAX_INT32 } from './arguments';

/** People keep these files. A release that adds a field, or changes what one means, raises this and still reads 1. */
const VERSION = 1;
const RECORD_FIELDS = ['version', 'topic', 'partition', 'offset', 'timestamp', 'key', 'value', 'headers'];
const HEADER_FIELDS = ['key', 'value'];

/** Text if the bytes are valid UTF-8. */
type BytesJson = string | { readonly base64: string } | null;

/** A line of an export. docs/tools/records.md describes it. */
interface RecordJson {
  readonly version: typeof VERSION;
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
  readonly timestamp: number | null;
  readonly key: BytesJson;
  readonly value: BytesJson;
  readonly headers: readonly { readonly key: string; readonly value: BytesJson }[];
}

type RecordOfJson = Omit<ProducerRecord, 'topic'> & { readonly topic: string | undefined };

export function recordToJson({ topic, partition, offset, timestamp, key, value, headers }: ConsumerRecord): RecordJson {
  return {
    version: VERSION,
    topic,
    partition,
    offset,
    timestamp: timestamp < 0 ? null : timestamp,
    key: bytesToJson(key),
    value: bytesToJson(value),
    headers: headers.map((header) => ({ key: header.key, value: bytesToJson(header.value) })),
  };
}

/** Only `value` is required. An error's message is a sentence that lacks its capital, to follow a place. */
export function recordOfJson(json: unknown): RecordOfJson {
  if (!isObject(json)) throw mustBe('a record', 'an object', json);
  const version = wholeNumber('"version"', json.version, 1) ?? VERSION;
  if (version > VERSION) {
    throw new Error(`the record has format version ${version}, and this release reads ${VERSION}. Upgrade Millrace.`);
  }
  refuseOtherFields('a record', json, RECORD_FIELDS);
  if (json.value === undefined) throw new Error('the record has no "value". For a tombstone, write "value":null.');
  wholeNumber('"offset"', json.offset, 0);
  return {
    topic: (json.topic ?? null) === null ? undefined : text('"topic"', json.topic),
    partition: wholeNumber('"partition"', json.partition, 0, MAX_INT32),
    timestamp: wholeNumber('"timestamp"', json.timestamp, 0),
    key: bytesOfJson('"key"', json.key),
    value: bytesOfJson('"value"', json.value),
    headers: headersOfJson(json.headers ?? []),
  };
}

function bytesToJson(bytes: Buffer | null): BytesJson {
  if (bytes === null) return null;
  const decoded = bytes.toString();
  const isText = !decoded.includes('\ufffd') || Buffer.from(decoded).equals(bytes);
  return isText ? decoded : { base64: bytes.toString('base64') };
}

function bytesOfJson(name: string, json: unknown): string | Buffer | null {
  if (json === undefined || json === null) return null;
  if (typeof json === 'string') return text(name, json);
  if (!isObject(json) || typeof json.base64 !== 'string' || Object.keys(json).length > 1) {
    throw mustBe(name, 'text, {"base64":"…"} or null', json);
  }
  const bytes = Buffer.from(json.base64, 'base64');
  // Node passes over what isn't base64.
  if (bytes.toString('base64') !== json.base64.padEnd(4 * Math.ceil(json.base64.length / 4), '=')) {
    throw new Error(`${name} is not valid base64.`);
  }
  return bytes;
}

function headersOfJson(json: unknown): ProducerRecord['headers'] {
  if (!Array.isArray(json)) throw mustBe('"headers"', 'a list like [{"key":"a","value":"b"}]', json);
  return json.map((header: unknown) => {
    if (!isObject(header)) throw mustBe('a header', 'an object', header);
    refuseOtherFields('a header', header, HEADER_FIELDS);
    return { key: text(`a header's "key"`, header.key), value: bytesOfJson(`a header's "value"`, header.value) };
  });
}

function text(name: string, json: unknown): string {
  if (typeof json !== 'string') throw mustBe(name, 'text', json);
  if (/\p{Surrogate}/u.test(json)) throw new Error(`${name} has half of a surrogate pair, which UTF-8 can't hold.`);
  return json;
}

function wholeNumber(name: string, json: unknown, min: number, max = Number.MAX_SAFE_INTEGER): number | undefined {
  if (json === undefined || json === null) return undefined;
  if (typeof json === 'number' && Number.isInteger(json) && json >= min && json <= max) return json;
  throw mustBe(name, `a whole number from ${min} to ${max}`, json);
}

function refuseOtherFields(owner: string, json: object, known: readonly string[]): void {
  const other = Object.keys(json).find((name) => !known.includes(name));
  if (other === undefined) return;
  const meant = nearestName(other, known);
  const advice = meant === undefined ? `Its fields are ${known.join(', ')}.` : `Did you mean "${meant}"?`;
  throw new Error(`${owner} has no field ${quoted(other)}. ${advice}`);
}

function mustBe(name: string, kind: string, json: unknown): Error {
  return new Error(`${name} must be ${kind}, got ${shown(json)}.`);
}

function shown(json: unknown): string {
  if (typeof json === 'string') return `the text ${quoted(json)}`;
  if (Array.isArray(json)) return 'a list';
  if (json === undefined) return 'nothing';
  return isObject(json) ? 'an object' : JSON.stringify(json);
}
