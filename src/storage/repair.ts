import { JobLimiter } from '../base/job-limiter';
import { MillraceError } from '../base/millrace-error';
import { parentFolder, TEMPORARY_SUFFIX } from '../ports/whole-files';
import { scanBatches } from './batch-scan';
import { Checkpointer } from './checkpointer';
import { finishSwap } from './compaction/swap-files';
import { removeCleanStop } from './continuity';
import { explainDiskError, lockFolder } from './data-folders';
import { gapFileName, offsetFileName, offsetsOfFiles, parsePartitionFolderName, SYNC_FAILED_FILE } from './file-names';
import { readFolderMeta } from './folder-meta';
import { IndexCache } from './index-cache';
import { UNKNOWN_TOPIC_CONFIG } from './log-config';
import type { LogContext, StorageHost } from './log-context';
import { LogState } from './log-state';
import { PartitionFolder, syncFile } from './partition-folder';
import { surveyFolder, type FolderSurvey } from './recovery';
import { Reserve } from './reserve';
import { gapsIn, salvageSegment, type Salvage, type Span } from './salvage';
import { emptySegment, MAX_RELATIVE_OFFSET, Segment } from './segment';
import { copySpans } from './span-copy';

interface DamagedBytes extends Span {
  readonly file: string;
  /** The file, in the same folder, that a repair moves them to. */
  readonly keptAs: string;
}

export interface RepairReport {
  /** False when the log was sound, and nothing was changed. */
  readonly wasDamaged: boolean;
  readonly damagedBytes: DamagedBytes[];
  /** The offsets that have no record, those lost in earlier repairs too. None is ever given out again. */
  readonly lostOffsets: Span[];
  readonly logEndOffset: number;
}

interface ExaminedSegment extends Salvage {
  readonly baseOffset: number;
  readonly name: string;
}

/**
 * Mends a log that has no other replica to copy from: it keeps every whole batch at its offset, and moves all other
 * bytes aside. If it is interrupted, run it again. Rejects with a MillraceError.
 */
export async function repairLog(path: string, mode: 'repair' | 'dry-run', host: StorageHost): Promise<RepairReport> {
  const name = path.slice(path.lastIndexOf('/') + 1);
  const reserve = new Reserve(parentFolder(path), host);
  try {
    const isPartition = parsePartitionFolderName(name) !== undefined && host.disk.stat(path) !== undefined;
    if (!isPartition || (await readFolderMeta(host.disk, reserve.folder)) === undefined) {
      const message = `${path} is not a partition's folder. Name one such as millrace-data/orders-0.`;
      throw new MillraceError('DATA_FOLDER_UNUSABLE', message);
    }
    const lock = lockFolder(reserve, host);
    const folder = new PartitionFolder(host, reserve, name);
    try {
      return await repair(
        {
          host,
          folder,
          indexCache: new IndexCache(0),
          flushRounds: new JobLimiter(1),
          truncations: new JobLimiter(1),
          config: UNKNOWN_TOPIC_CONFIG,
          revision: 0,
        },
        mode,
      );
    } finally {
      folder.close();
      lock.release();
    }
  } catch (error) {
    throw explainDiskError(error);
  }
}

async function repair(context: LogContext, mode: 'repair' | 'dry-run'): Promise<RepairReport> {
  const names = context.folder.list();
  const [restartOffset] = offsetsOfFiles(names, 'restart');
  // The next start empties this log.
  if (restartOffset !== undefined)
    return { wasDamaged: false, damagedBytes: [], lostOffsets: [], logEndOffset: restartOffset };
  const survey = await surveyFolder(context, names);
  if (survey.unfinishedSwap !== undefined && mode === 'repair') {
    await finishSwap(context.folder, survey.unfinishedSwap);
    return repair(context, mode);
  }
  const segments = await examineSegments(context, survey);
  const wholeOffsets = segments.flatMap((segment) => segment.wholeOffsets);
  const logEndOffset = Math.max(wholeOffsets.at(-1)?.to ?? 0, survey.flushedOffset, survey.baseOffsets.at(-1) ?? 0);
  const lostOffsets = gapsIn({ from: survey.startOffset, to: logEndOffset }, wholeOffsets);
  const nowMs = context.host.clock.nowMs();
  const damagedBytes = segments.flatMap(({ name, damagedBytes: spans }) =>
    spans.map((span) => ({ ...span, file: name, keptAs: `${name}.${span.from}-${nowMs}.damaged` })),
  );
  const wasDamaged = damagedBytes.length > 0 || !agreesWithCheckpoint(survey, segments, lostOffsets);

  if (wasDamaged && mode === 'repair') {
    await removeCleanStop(context.folder.reserve.folder, context.host);
    for (const damaged of damagedBytes) await copySpans(context.folder, damaged.file, [damaged], damaged.keptAs);
    // Without the checkpoint, nothing tells whether a cleaned file is the only copy of its records.
    for (const number of survey.isCheckpointDamaged ? offsetsOfFiles(names, 'swap') : []) {
      const name = offsetFileName(number, 'swap');
      context.folder.rename(name, `${name}.${nowMs}.damaged`);
    }
    await context.folder.sync();
    for (const segment of segments) {
      // After a failed sync, only a new copy is sure to reach the disk.
      const isInDoubt = survey.names.has(SYNC_FAILED_FILE) && endOffsetOf(segment) > survey.flushedOffset;
      if (segment.damagedBytes.length === 0 && !isInDoubt) continue;
      await copySpans(context.folder, segment.name, segment.wholeBytes, segment.name + TEMPORARY_SUFFIX);
      context.folder.rename(segment.name + TEMPORARY_SUFFIX, segment.name);
    }
    await writeNewCheckpoint(context, segments, survey.startOffset, logEndOffset);
  }
  return { wasDamaged, damagedBytes, lostOffsets, logEndOffset };
}

async function examineSegments({ folder, host }: LogContext, survey: FolderSurvey): Promise<ExaminedSegment[]> {
  const segments: ExaminedSegment[] = [];
  for (const [index, baseOffset] of survey.baseOffsets.entries()) {
    const swap = survey.unfinishedSwap;
    const name = swap?.from === baseOffset ? offsetFileName(swap.number, 'swap') : offsetFileName(baseOffset, 'log');
    if (!survey.names.has(name)) continue;
    const file = folder.open(name);
    try {
      const summary = survey.checkpoint?.segments.find((each) => each.baseOffset === baseOffset);
      const knownEndOffset = summary?.sizeBytes === file.size() ? summary.endOffset : survey.baseOffsets[index + 1];
      const offsets = { from: baseOffset, to: knownEndOffset ?? baseOffset + MAX_RELATIVE_OFFSET + 1 };
      segments.push({ baseOffset, name, ...(await salvageSegment(file, offsets, index === 0, host.crc32c)) });
    } finally {
      file.close();
    }
  }
  return segments;
}

function agreesWithCheckpoint(survey: FolderSurvey, segments: ExaminedSegment[], lostOffsets: Span[]): boolean {
  const firstBaseOffset = survey.baseOffsets[0] ?? 0;
  const summaries = survey.checkpoint?.segments.filter((summary) => summary.baseOffset >= firstBaseOffset) ?? [];
  const recoveryPoint = summaries.at(-1)?.endOffset ?? 0;
  return (
    !survey.isCheckpointDamaged &&
    lostOffsets.every((lost) => lost.to <= recoveryPoint || survey.names.has(gapFileName(lost.from, lost.to))) &&
    summaries.every(({ baseOffset, sizeBytes }, index) => {
      const segment = segments[index];
      return segment?.baseOffset === baseOffset && (segment.wholeBytes.at(-1)?.to ?? 0) >= sizeBytes;
    })
  );
}

function endOffsetOf(segment: ExaminedSegment): number {
  return segment.wholeOffsets.at(-1)?.to ?? segment.baseOffset;
}

/** Indexes, producers and epochs are all made anew, from the batches that are left. */
async function writeNewCheckpoint(
  context: LogContext,
  segments: ExaminedSegment[],
  startOffset: number,
  endOffset: number,
): Promise<void> {
  const { folder, host } = context;
  const baseOffsets = segments.map((segment) => segment.baseOffset);
  const last = segments.at(-1);
  // An empty segment keeps the log end where it was, when the last records are among the lost.
  if (last === undefined || endOffsetOf(last) < endOffset) baseOffsets.push(endOffset);
  const [firstBaseOffset = endOffset] = baseOffsets;
  const state = new LogState(context, emptySegment(firstBaseOffset));
  const nowMs = host.clock.nowMs();
  try {
    for (const baseOffset of baseOffsets) {
      if (baseOffset !== firstBaseOffset)
        state.addSegment(new Segment(context, emptySegment(baseOffset), state.endByte));
      const { active } = state;
      active.create();
      folder.discard(offsetFileName(baseOffset, 'txnindex'));
      const end = await scanBatches(active, { from: 0, to: active.file.size() }, host.crc32c, (buffer, at) => {
        state.addBatch(buffer, at, nowMs);
        return true;
      });
      if (end.isBroken) throw active.damageAt(end.position, 'it changed during the repair');
      await syncFile(active.file);
    }
    await folder.syncNewNames();
    if (firstBaseOffset > startOffset) await folder.markStartOffset(firstBaseOffset);
    await new Checkpointer(state, {}, () => Promise.resolve()).write();
  } finally {
    state.close();
  }
}
