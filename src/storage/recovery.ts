import { required } from '../base/assert';
import { TEMPORARY_SUFFIX } from '../ports/whole-files';
import { baseOffsetOf, batchSizeOf, lastOffsetOf } from '../protocol/records/batch-header';
import { scanBatches } from './batch-scan';
import { decodeCheckpoint, type Checkpoint } from './checkpoint';
import type { SavedHistory } from './checkpointer';
import { NEVER_CLEANED, type Swap } from './compaction/progress';
import { finishSwap } from './compaction/swap-files';
import { EpochHistory } from './epoch-history';
import {
  CHECKPOINT_FILE,
  DELETED_SUFFIX,
  endOfGapFile,
  EPOCHS_FILE,
  FLUSH_MARK_FILE,
  gapFileName,
  offsetFileName,
  offsetsOfFiles,
  SEGMENT_FILE_KINDS,
  SYNC_FAILED_FILE,
  TRUNCATING_FILE,
} from './file-names';
import { readFlushMark } from './flush-mark';
import type { LogContext } from './log-context';
import { finishRestart } from './log-restart';
import { LogState } from './log-state';
import { syncFile } from './partition-folder';
import { decodeSnapshot } from './producer-snapshot';
import { ProducerStates } from './producer-states';
import { Roller } from './roller';
import { emptySegment, MAX_RELATIVE_OFFSET, Segment } from './segment';
import { LogDamageError } from './storage-errors';
import { boundaryBelow } from './watermark';

export interface RecoveredLog {
  readonly state: LogState;
  /** All below it is known to be durable. */
  readonly flushedOffset: number;
  readonly saved: SavedHistory;
}

/** What a partition's folder says before any segment is read. */
export interface FolderSurvey {
  readonly names: Set<string>;
  readonly checkpoint: Checkpoint | undefined;
  readonly isCheckpointDamaged: boolean;
  readonly startOffset: number;
  readonly flushedOffset: number;
  /** Of the segments that are there or should be, without those wholly below the start. */
  readonly baseOffsets: number[];
  /** One that the checkpoint has decided, and whose file doesn't have its name yet. */
  readonly unfinishedSwap: Swap | undefined;
}

export async function surveyFolder(context: LogContext, names: Set<string>): Promise<FolderSurvey> {
  const { folder, host } = context;
  const content = names.has(CHECKPOINT_FILE) ? await folder.read(CHECKPOINT_FILE) : undefined;
  const checkpoint = content && decodeCheckpoint(content, host.crc32c);
  const summaries = checkpoint?.segments ?? [];
  const startOffset = folder.findStartOffset(names);
  const markedOffset = names.has(FLUSH_MARK_FILE) ? await readFlushMark(context) : 0;
  const swap = checkpoint?.cleaning.lastSwap;
  const unfinishedSwap = swap && names.has(offsetFileName(swap.number, 'swap')) ? swap : undefined;
  const isReplaced = (offset: number): boolean =>
    unfinishedSwap !== undefined && offset >= unfinishedSwap.from && offset < unfinishedSwap.to;
  const found = offsetsOfFiles(names, 'log').filter((offset) => !isReplaced(offset));
  const known = new Set([...found, ...summaries.map((summary) => summary.baseOffset)]);
  const baseOffsets = [...known].sort((left, right) => left - right);
  return {
    names,
    checkpoint,
    isCheckpointDamaged: content !== undefined && checkpoint === undefined,
    startOffset,
    flushedOffset: Math.max(summaries.at(-1)?.endOffset ?? 0, markedOffset, startOffset),
    baseOffsets: baseOffsets.filter((_, index) => (baseOffsets[index + 1] ?? Infinity) > startOffset),
    unfinishedSwap,
  };
}

/**
 * Trusts the checkpoint, and reads only what was written after it. A bad batch there is a torn tail, and is cut off,
 * unless it is known to have been synced: that is damage, which throws before any byte is changed.
 */
export async function recoverLog(context: LogContext, names: Set<string>, searchWindow: Buffer): Promise<RecoveredLog> {
  const { folder } = context;
  const [restartOffset] = offsetsOfFiles(names, 'restart');
  if (restartOffset !== undefined) {
    await finishRestart(folder, restartOffset);
    return recoverLog(context, folder.list(), searchWindow);
  }
  const survey = await surveyFolder(context, names);
  if (survey.isCheckpointDamaged)
    throw new LogDamageError(folder.pathOf(CHECKPOINT_FILE), 0, 'it fails its checksum or makes no sense');
  if (survey.unfinishedSwap !== undefined) {
    await finishSwap(folder, survey.unfinishedSwap);
    return recoverLog(context, folder.list(), searchWindow);
  }
  if (survey.flushedOffset === 0 && (survey.baseOffsets[0] ?? 0) > 0) {
    await setAsideSegments(context, survey.baseOffsets);
    return recoverLog(context, folder.list(), searchWindow);
  }
  const { state, laterBaseOffsets } = restoreSegments(context, survey);
  state.cleaning = survey.checkpoint?.cleaning ?? NEVER_CLEANED;
  try {
    const saved = survey.checkpoint ? await restoreHistory(state, survey.checkpoint) : {};
    if (survey.checkpoint && survey.checkpoint.highWatermark > state.startOffset) {
      const { highWatermark, uncommittedBytes } = survey.checkpoint;
      state.committed = { offset: highWatermark, byte: state.endByte - uncommittedBytes };
    }
    await recoverTail(state, laterBaseOffsets, survey);
    state.moveStart(survey.startOffset);
    // The start never passes the watermark, but moves without a checkpoint.
    if (state.committed.offset < state.startOffset) {
      const { byte } = await boundaryBelow(state, state.startOffset, searchWindow);
      state.committed = { offset: state.startOffset, byte };
      context.revision++;
    }
    await discardLeftovers(state, names, saved);
    return { state, flushedOffset: survey.flushedOffset, saved };
  } catch (error) {
    state.close();
    throw error;
  }
}

/**
 * For all that a power cut left of a log that was never synced, or segments that were put here by hand. To start the
 * log at them would claim that the records before were committed and deleted, when a replica must fetch them again.
 */
async function setAsideSegments({ folder, host }: LogContext, baseOffsets: readonly number[]): Promise<void> {
  host.logger.warn('Starting a log empty, since its first segment is gone. The others are kept', {
    folder: folder.path,
  });
  for (const baseOffset of baseOffsets) {
    const name = offsetFileName(baseOffset, 'log');
    folder.rename(name, `${name}.${host.clock.nowMs()}.damaged`);
  }
  await folder.sync();
}

function restoreSegments(context: LogContext, survey: FolderSurvey): { state: LogState; laterBaseOffsets: number[] } {
  const { names, checkpoint, startOffset, flushedOffset, baseOffsets } = survey;
  const damage = (baseOffset: number, reason: string): LogDamageError =>
    new LogDamageError(context.folder.pathOf(offsetFileName(baseOffset, 'log')), 0, reason);
  const firstBaseOffset = baseOffsets[0] ?? Infinity;
  if (firstBaseOffset > startOffset && flushedOffset > 0) throw damage(startOffset, 'the file is missing');
  if (baseOffsets.length === 0) {
    const state = new LogState(context, emptySegment(0));
    state.active.create();
    return { state, laterBaseOffsets: [] };
  }

  const summaries = checkpoint?.segments.filter((summary) => summary.baseOffset >= firstBaseOffset) ?? [];
  summaries.forEach(({ baseOffset }, index) => {
    const foundOffset = required(baseOffsets[index], "a listed segment's base offset");
    if (foundOffset !== baseOffset) throw damage(foundOffset, "the file isn't part of this log");
    if (!names.has(offsetFileName(baseOffset, 'log'))) throw damage(baseOffset, 'the file is missing');
  });
  const state = new LogState(context, summaries[0] ?? emptySegment(firstBaseOffset));
  for (const summary of summaries.slice(1)) state.addSegment(new Segment(context, summary, state.endByte));
  return { state, laterBaseOffsets: baseOffsets.slice(state.segments.length) };
}

/** Brings producers and epochs to the recovery point: from their files, or else from every batch. */
async function restoreHistory(state: LogState, checkpoint: Checkpoint): Promise<SavedHistory> {
  const { folder, host } = state.context;
  const { endOffset } = required(checkpoint.segments.at(-1), "a checkpoint's last segment");
  const snapshotName = checkpoint.hasProducers ? offsetFileName(endOffset, 'snapshot') : undefined;
  const snapshot = snapshotName === undefined ? undefined : await folder.read(snapshotName);
  const producers = checkpoint.hasProducers ? snapshot && decodeSnapshot(snapshot, host.crc32c) : new ProducerStates();
  const epochsText = (await folder.read(EPOCHS_FILE))?.toString('latin1');
  const epochs = EpochHistory.parse(epochsText ?? '', endOffset);
  if (producers === undefined || epochs === undefined) {
    host.logger.warn('Reading a whole log, since its producer or epoch file is damaged', { folder: folder.path });
    const nowMs = host.clock.nowMs();
    for (const segment of state.segments) {
      await segment.scan(0, segment.sizeBytes, (buffer, at, position) => {
        state.addToHistory(buffer, at, position, nowMs);
        return true;
      });
    }
    state.context.revision++;
  }
  state.producers = producers ?? state.producers;
  state.epochs = epochs ?? state.epochs;
  return { snapshotName, epochsText };
}

async function recoverTail(state: LogState, laterBaseOffsets: number[], survey: FolderSurvey): Promise<void> {
  const { context } = state;
  const rewrites = survey.names.has(SYNC_FAILED_FILE);
  const overlong: Segment[] = [];
  let keptCount = 0;
  while (true) {
    if (!(await scanActiveSegment(state, rewrites))) overlong.push(state.active);
    const baseOffset = laterBaseOffsets[keptCount];
    if (baseOffset === undefined) break;
    if (baseOffset !== state.endOffset && !survey.names.has(gapFileName(state.endOffset, baseOffset))) break;
    state.addSegment(new Segment(context, emptySegment(baseOffset), state.endByte));
    context.revision++;
    keptCount++;
  }

  const { active, endOffset } = state;
  if (endOffset < survey.flushedOffset) {
    const reason = `the whole batches end here at offset ${endOffset}, but all below ${survey.flushedOffset} was synced`;
    throw active.damageAt(active.sizeBytes, reason);
  }
  if (overlong.length > 0 || keptCount < laterBaseOffsets.length) {
    const fields = { file: active.file.path, position: active.sizeBytes, endOffset };
    context.host.logger.warn('Cutting off the torn tail of a log', fields);
  }
  for (const segment of overlong) {
    segment.file.truncate(segment.sizeBytes);
    // Otherwise another power cut could bring old batches back behind new ones.
    await syncFile(segment.file);
  }
  if (!survey.names.has(TRUNCATING_FILE)) return;
  await syncFile(active.file);
  // The kernel may still be sending pages of a file that the killed broker cut.
  if (active.sizeBytes > 0) new Roller(state).roll();
}

/** False when the file holds more than the batches that follow on from the log end. */
async function scanActiveSegment(state: LogState, rewrites: boolean): Promise<boolean> {
  const { active, context } = state;
  const fileBytes = active.file.size();
  if (fileBytes === active.sizeBytes) return true;
  const nowMs = context.host.clock.nowMs();
  await scanBatches(active, { from: active.sizeBytes, to: fileBytes }, context.host.crc32c, (buffer, at, position) => {
    // The CRC doesn't cover the offset.
    if (baseOffsetOf(buffer, at) !== active.endOffset && !state.isFirstBatch(buffer, at)) return false;
    if (lastOffsetOf(buffer, at) - active.baseOffset > MAX_RELATIVE_OFFSET) return false;
    // After a failed sync the cache can hold pages that it takes for saved. Only a new write gets them to the disk.
    if (rewrites) active.file.writeSync(buffer, at, batchSizeOf(buffer, at), position);
    state.addBatch(buffer, at, nowMs);
    return true;
  });
  if (rewrites) await syncFile(active.file);
  return fileBytes === active.sizeBytes;
}

/** Finishes what a crash interrupted, and drops the segments that came after a torn tail. */
async function discardLeftovers(state: LogState, names: Set<string>, saved: SavedHistory): Promise<void> {
  const { folder } = state.context;
  const liveOffsets = new Set(state.segments.map((segment) => segment.baseOffset));
  const leftovers = [
    ...[...names].filter((name) => name.endsWith(DELETED_SUFFIX) || name.endsWith(TEMPORARY_SUFFIX)),
    ...[SYNC_FAILED_FILE, TRUNCATING_FILE].filter((name) => names.has(name)),
    ...[...names].filter((name) => {
      const baseOffset = endOfGapFile(name);
      return baseOffset !== undefined && !liveOffsets.has(baseOffset);
    }),
    ...SEGMENT_FILE_KINDS.flatMap((kind) =>
      offsetsOfFiles(names, kind)
        .filter((offset) => !liveOffsets.has(offset))
        .map((offset) => offsetFileName(offset, kind)),
    ),
    ...offsetsOfFiles(names, 'swap').map((number) => offsetFileName(number, 'swap')),
    ...offsetsOfFiles(names, 'snapshot')
      .map((offset) => offsetFileName(offset, 'snapshot'))
      .filter((name) => name !== saved.snapshotName),
  ];
  if (leftovers.length === 0) return;
  // A killed broker may not have synced the names that make these files needless.
  if (leftovers.some((name) => !name.endsWith(DELETED_SUFFIX))) await folder.sync();
  for (const name of leftovers) folder.discard(name);
  if (leftovers.some((name) => name.endsWith('.log') || endOfGapFile(name) !== undefined)) await folder.sync();
}
