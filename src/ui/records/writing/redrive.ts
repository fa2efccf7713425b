import { randomBytes } from 'node:crypto';
import type { ConsumerRecord } from '../../../client/api/common';
import type { Producer } from '../../../client/api/producer';
import { ClientError } from '../../../client/client-error';
import type { RedriveAsk, RedriveFailure, RedriveStep } from '../../api/records';
import { openCopier, ROUND_OFFSETS, type Copier } from './copier';
import { badCursor, wholeOfText, wholeToText } from '../cursors';
import type { Matcher } from '../matching/filter';
import { matchesAmong } from '../matching/matches-among';
import type { TimedCluster } from '../record-times';
import { matcherOfSelection, progressOf, scanOfText, type Scan } from '../scan';
import { openReader, type TopicReader } from '../topic-reader';
import { FULL_SPAN, Walk } from '../walk';

/**
 * `handled` are the offsets of the first partition left that a round dealt with, past a record that failed. The random
 * part tells a step that is asked for again from a new try at the same place.
 */
export function redriveNotes(handled: readonly number[]): string[] {
  return [handled.map(wholeToText).join('.'), randomBytes(9).toString('base64url')];
}

export async function redriveStep(cluster: TimedCluster, producer: Producer, ask: RedriveAsk): Promise<RedriveStep> {
  const matches = matcherOfSelection(ask);
  const reader = await openReader(cluster, ask);
  const scan = scanOfText(reader, ask.cursor, 2);
  return new Redrive(reader, scan, matches, await openCopier(cluster, producer, ask)).step();
}

/** One step. It takes one partition after another, each in the order of its offsets. */
class Redrive {
  private readonly walks: Walk[];
  private readonly handled: Set<number>;
  private readonly endMs: number;
  private sentCount = 0;
  private leftOutCount = 0;

  constructor(
    private readonly reader: TopicReader,
    private readonly scan: Scan,
    private readonly matches: Matcher,
    private readonly copier: Copier,
  ) {
    this.endMs = performance.now() + reader.times.redriveStepMs;
    this.walks = scan.stretches.map((stretch) => new Walk(reader, stretch, 'newer', FULL_SPAN));
    const [handled = ''] = scan.notes;
    this.handled = new Set(handled === '' ? [] : handled.split('.').map(wholeOfText));
    if (this.handled.size > ROUND_OFFSETS) throw badCursor();
  }

  async step(): Promise<RedriveStep> {
    let failure: RedriveFailure | null = null;
    for (let walk = this.walks[0]; walk !== undefined; walk = this.walks.find(({ isDone }) => !isDone)) {
      failure = await this.copyWindow(walk);
      for (const offset of this.handled) if (walk.isDone || offset < walk.from) this.handled.delete(offset);
      if (failure !== null || performance.now() > this.endMs) break;
    }
    return {
      ...progressOf(this.reader, { ...this.scan, stretches: this.walks, notes: redriveNotes([...this.handled]) }),
      sentCount: this.sentCount,
      leftOutCount: this.leftOutCount,
      deletedOffsets: this.walks.reduce((sum, { deletedOffsets }) => sum + deletedOffsets, 0),
      failure,
    };
  }

  private async copyWindow(walk: Walk): Promise<RedriveFailure | null> {
    const { partition } = walk;
    let pending: ConsumerRecord[];
    try {
      pending = await matchesAmong(
        await walk.next(),
        (record) => !this.handled.has(record.offset) && this.matches(record),
      );
    } catch (error) {
      if (!(error instanceof ClientError)) throw error;
      return { partition, offset: walk.from, message: error.message, doubtfulCount: 0, skipCursor: null };
    }
    // One bad record fails its whole batch, so those that failed together go again one by one, to find it.
    let suspectUntil = -1;
    let hasResult = false;
    for (let [first] = pending; first !== undefined; [first] = pending) {
      if (hasResult && performance.now() > this.endMs) {
        walk.rewindTo(first.offset);
        break;
      }
      const { sent, leftOut, failures } = await this.copier.sendRound(first.offset <= suspectUntil ? [first] : pending);
      this.sentCount += sent.length;
      this.leftOutCount += leftOut.length;
      for (const offset of [...sent, ...leftOut]) this.handled.add(offset);
      pending = pending.filter(({ offset }) => !this.handled.has(offset));
      const [failed] = failures;
      hasResult = failed === undefined;
      if (failed === undefined) continue;
      const doubtfulCount = failures.filter(({ isDoubtful }) => isDoubtful).length;
      if (failures.length > 1 && doubtfulCount === 0) {
        suspectUntil = failures.at(-1)?.offset ?? -1;
      } else {
        const { offset, message } = failed;
        walk.rewindTo(offset);
        return { partition, offset, message, doubtfulCount, skipCursor: this.cursorWithout(offset) };
      }
    }
    return null;
  }

  private cursorWithout(offset: number): string | null {
    const notes = redriveNotes([offset, ...[...this.handled].filter((each) => each > offset)]);
    return progressOf(this.reader, { ...this.scan, stretches: this.walks, notes }).cursor;
  }
}
