import { required } from '../../base/assert';
import type { Checkpointer } from '../checkpointer';
import { offsetFileName } from '../file-names';
import { insist } from '../insist';
import type { LogParts } from '../log-parts';
import type { CleanedFile } from './cleaned-file';
import { withReach } from './progress';
import { discardReplaced, nameCleanedFile } from './swap-files';

export interface SwapOrder {
  readonly cleaned: CleanedFile;
  /** See `CleaningProgress`. */
  readonly reachOffset: number;
  /** The log's, when the pass began. */
  readonly truncationCount: number;
}

/**
 * Puts a finished file in the place of its sources, unless the log has lost one or been cut. Nothing else may change
 * the segments meanwhile. The checkpoint decides: a crash before it leaves the sources, and after it the cleaned file.
 */
export async function swapIn(parts: LogParts, checkpointer: Checkpointer, order: SwapOrder): Promise<void> {
  const { state, tail, flusher } = parts;
  const { context } = state;
  const { folder } = context;
  const { segment, sources, swapNumber } = order.cleaned;
  // No later round then wants the sources, and what outdates their records is durable.
  await flusher.flush();
  const index = state.segments.indexOf(required(sources[0], "a cleaned file's source"));
  if (index < 0 || state.truncationCount !== order.truncationCount) return;

  const { endOffset } = required(sources.at(-1), "a cleaned file's source");
  // Not `endOffset`: an empty source ends where it begins, and its files must go too.
  const { baseOffset: to } = required(state.segments[index + sources.length], 'a segment after a rolled one');
  const lastSwap = { number: swapNumber, from: segment.baseOffset, to };
  // After a repair, the last source may end in offsets that no batch holds.
  segment.endOffset = endOffset;
  state.replaceRolled(index, sources.length, segment);
  state.cleaning = { ...withReach(state.cleaning, order.reachOffset), lastSwap };
  tail.forgetBelow(endOffset);

  const steps = [
    (): void => {
      for (const kind of ['index', 'timeindex'] as const)
        folder.write(offsetFileName(lastSwap.from, kind), Buffer.alloc(0));
    },
    (): Promise<void> => checkpointer.write(),
    (): Promise<void> => discardReplaced(folder, lastSwap),
    (): void => {
      segment.closeFile();
      nameCleanedFile(folder, lastSwap);
      segment.swapFileName = undefined;
    },
    (): Promise<void> => folder.sync(),
  ];
  for (const step of steps) await insist(context, 'a compaction', step);
}
