import { basename } from 'node:path';
import { BATCH_MAGIC, batchSizeOf } from '../../../protocol/records/batch-header';
import { MAX_INT32 } from '../../shell/options';
import { headerAt } from './batch-framing';
import { batchLine, summaryOf, type BatchSummary } from './batch-summary';
import type { ReadOnlyFile } from './read-only-file';
import { dumpRecords, type RecordPlan } from './records';
import type { Report } from './report';

export interface SegmentPlan extends RecordPlan {
  readonly showsRecords: boolean;
  readonly maxBytes: number;
}

export async function dumpSegment(file: ReadOnlyFile, report: Report, plan: SegmentPlan): Promise<void> {
  const startOffset = file.offsetInName;
  if (startOffset !== undefined) report.say(`Log starting offset: ${startOffset}`);
  const isCut = plan.maxBytes < Math.min(file.size, MAX_INT32);
  const end = isCut ? plan.maxBytes : file.size;
  let nextOffset = startOffset ?? 0n;
  for (let position = 0; position < end;) {
    const header = await headerAt(file, position);
    if (typeof header === 'string') {
      const bytesLeft = file.size - position;
      if (plan.maxBytes === MAX_INT32)
        report.say(`Found ${bytesLeft} invalid bytes at the end of ${basename(file.path)}`);
      const problem = (await file.isZeroFrom(position)) ? `the last ${bytesLeft} bytes are all zeros` : header;
      report.damage(position, problem);
      return;
    }
    const sizeBytes = batchSizeOf(header, 0);
    if (position + sizeBytes > end) return;
    const batch = await file.read(position, sizeBytes);
    const summary = summaryOf(batch, position);
    report.show('batch', summary, batchLine);
    const problem = problemOf(summary, nextOffset);
    if (problem !== undefined) report.damage(position, `the batch of ${offsetsOf(summary)} ${problem}`);
    const recordProblem = plan.showsRecords ? await dumpRecords(batch, summary, report, plan) : undefined;
    if (recordProblem !== undefined) report.damage(position, `the batch of ${offsetsOf(summary)} ${recordProblem}`);
    if (report.isFull) await report.flush();
    nextOffset = (summary.isValid ? summary.lastOffset : summary.baseOffset) + 1n;
    position += sizeBytes;
  }
}

/** The checksum covers neither the magic nor the offset. A gap in the offsets is no problem: compaction leaves them. */
function problemOf(
  { isValid, magic, baseOffset, compressionType }: BatchSummary,
  nextOffset: bigint,
): string | undefined {
  if (!isValid) return "doesn't match its checksum";
  if (magic !== BATCH_MAGIC) return `has the unknown magic ${magic}`;
  if (compressionType === 'unknown') return 'has an unknown codec';
  return baseOffset < nextOffset ? `is out of order, as offset ${nextOffset} or later should come next` : undefined;
}

function offsetsOf({ baseOffset, lastOffset }: BatchSummary): string {
  return baseOffset === lastOffset ? `offset ${baseOffset}` : `offsets ${baseOffset} to ${lastOffset}`;
}
