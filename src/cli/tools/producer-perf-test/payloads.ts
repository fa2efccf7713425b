import { randomFillSync } from 'node:crypto';
import { resolve } from 'node:path';
import { quoted } from '../../../base/settings/quoted';
import { readTextFile } from '../../files/text-file';

export const MAX_RECORD_BYTES = 128 * 1024 * 1024;

/** More than a batch holds, so that no codec finds a repeat. Fresh letters for each record would cost more than its send. */
const LETTER_POOL_BYTES = 16 * 1024 * 1024;
const LETTER_A = 65;
const LETTER_COUNT = 26;

export interface PayloadFlags {
  readonly recordSize?: number;
  readonly payloadFile?: string;
  readonly payloadDelimiter?: string;
}

/** Text is ASCII, so the length of either is its size in bytes. */
export type PayloadAt = (index: number) => Uint8Array | string;

export function payloadsOf(flags: PayloadFlags, recordCount: number, say: (line: string) => unknown): PayloadAt {
  if (flags.recordSize !== undefined) return randomLetters(flags.recordSize, recordCount);
  if (flags.payloadFile === undefined) return String;
  const payloads = readPayloads(flags.payloadFile, flags.payloadDelimiter);
  say(`Reading payloads from: ${resolve(flags.payloadFile)}`);
  say(`Number of records read: ${payloads.length}`);
  return () => payloads[Math.floor(Math.random() * payloads.length)] ?? '';
}

function randomLetters(sizeBytes: number, recordCount: number): PayloadAt {
  const distinctCount = Math.min(recordCount, Math.ceil(LETTER_POOL_BYTES / sizeBytes));
  const pool = randomFillSync(new Uint8Array(distinctCount * sizeBytes));
  for (let at = 0; at < pool.length; at++) pool[at] = LETTER_A + ((pool[at] ?? 0) % LETTER_COUNT);
  const { buffer } = pool;
  return (index) => new Uint8Array(buffer, (index % distinctCount) * sizeBytes, sizeBytes);
}

function readPayloads(path: string, delimiter = '\\n'): Buffer[] {
  const pattern = delimiter === '\\n' ? /\r\n?|\n/g : patternOf(delimiter);
  // Unlike `split`, this keeps no group of the pattern. The text has no NUL of its own.
  const parts = readTextFile(path, 'payload file')
    .replace(pattern, '\0')
    .split('\0')
    .filter((part) => part.trim() !== '');
  if (parts.length === 0) throw new Error(`${path} holds no payload.`);
  return parts.map((part) => Buffer.from(part));
}

function patternOf(delimiter: string): RegExp {
  const advice = 'Put a backslash before a character such as | or *.';
  let pattern: RegExp;
  try {
    pattern = new RegExp(delimiter, 'g');
  } catch (cause) {
    throw new Error(`--payload-delimiter ${quoted(delimiter)} is not a valid regular expression. ${advice}`, { cause });
  }
  if (pattern.test('')) throw new Error(`--payload-delimiter ${quoted(delimiter)} matches everywhere. ${advice}`);
  return pattern;
}
