import { messageOf } from '../../../base/millrace-error';
import { BatchField, batchSizeOf } from '../../../protocol/records/batch-header';
import { exactLastOffsetOf, headerAt } from './batch-framing';
import { entriesOf, OFFSET_INDEX, TIME_INDEX, type IndexEntry, type IndexFormat } from './index-entries';
import { ReadOnlyFile } from './read-only-file';
import type { Report } from './report';

export interface IndexPlan {
  /** 'print' verifies too. */
  readonly indexCheck: 'print' | 'verify' | 'sanity';
}

/** Compares the entries with the segment, and reports each that is wrong. */
type Verify = (entries: readonly IndexEntry[], segment: ReadOnlyFile, report: Report) => Promise<void>;

export async function dumpOffsetIndex(file: ReadOnlyFile, report: Report, plan: IndexPlan): Promise<void> {
  if (file.size === 0) report.say(`${file.path} is empty.`);
  else await dumpIndex(OFFSET_INDEX, verifyPositions, file, report, plan);
}

export function dumpTimeIndex(file: ReadOnlyFile, report: Report, plan: IndexPlan): Promise<void> {
  return dumpIndex(TIME_INDEX, verifyTimestamps, file, report, plan);
}

async function dumpIndex(
  format: IndexFormat,
  verify: Verify,
  file: ReadOnlyFile,
  report: Report,
  { indexCheck }: IndexPlan,
): Promise<void> {
  const baseOffset = file.offsetInName;
  if (baseOffset === undefined)
    throw new Error("An index's offsets count from the number in its name, and this has none.");
  const entries = await entriesOf(file, format, baseOffset, report);
  if (indexCheck === 'sanity') {
    if (report.problemCount === 0) report.say(`${file.path} passed sanity check.`);
  } else {
    if (indexCheck === 'print') await printEntries(format, entries, report);
    // Kafka's tool prints the first entry of the room that is set aside for them.
    const isBlank = entries.length === 0 && file.size >= format.entryBytes;
    if (indexCheck === 'print' && isBlank) report.say(format.lineOf({ at: 0, offset: baseOffset, value: 0n }));
    if (entries.length > 0) await withSegment(file, report, (segment) => verify(entries, segment, report));
  }
  if (indexCheck !== 'print') report.showJson('check', { entries: entries.length, isValid: report.problemCount === 0 });
}

async function printEntries(format: IndexFormat, entries: readonly IndexEntry[], report: Report): Promise<void> {
  for (const entry of entries) {
    if (report.isJson) report.showJson(format.type, { offset: entry.offset, [format.valueName]: entry.value });
    else report.say(format.lineOf(entry));
    if (report.isFull) await report.flush();
  }
}

/** After the index is read, so that a broker that is writing both has added the batch of every entry. */
async function withSegment(
  index: ReadOnlyFile,
  report: Report,
  use: (segment: ReadOnlyFile) => Promise<void>,
): Promise<void> {
  const segment = await ReadOnlyFile.open(index.path.replace(/\w+$/, 'log'), report.stopSignal).catch(
    (cause: unknown) => {
      throw new Error(`It can't be verified without its segment. ${messageOf(cause)}`, { cause });
    },
  );
  await use(segment).finally(() => segment.close());
}

const verifyPositions: Verify = async (entries, segment, report) => {
  for (const { at, offset, value: position } of entries) {
    const header = await headerAt(segment, Number(position));
    const found = typeof header === 'string' ? header : exactLastOffsetOf(header);
    if (found === offset) continue;
    const problem = typeof found === 'string' ? found : `the batch there ends at offset ${found}`;
    report.damage(at, `the entry puts offset ${offset} at byte ${position} of the segment, but ${problem}`);
  }
};

/** One walk through the segment, which needs no offset index and no order among the entries. */
const verifyTimestamps: Verify = async (entries, segment, report) => {
  const timestamps = new Map<bigint, bigint | undefined>(entries.map(({ offset }) => [offset, undefined]));
  let notFound = 'no batch of the segment ends there';
  for (let position = 0; position < segment.size;) {
    const header = await headerAt(segment, position);
    if (typeof header === 'string') {
      notFound += ` before byte ${position}, where ${header}`;
      break;
    }
    const lastOffset = exactLastOffsetOf(header);
    if (timestamps.has(lastOffset)) timestamps.set(lastOffset, header.readBigInt64BE(BatchField.maxTimestamp));
    position += batchSizeOf(header, 0);
  }
  for (const { at, offset, value: timestamp } of entries) {
    const found = timestamps.get(offset);
    if (found === timestamp) continue;
    const problem = found === undefined ? notFound : `its batch has ${found}`;
    report.damage(at, `the entry has timestamp ${timestamp} for offset ${offset}, but ${problem}`);
  }
};
