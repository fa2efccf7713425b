import { quoted } from '../../../base/settings/quoted';
import { yieldTurn } from '../../../ports/clock';
import type { Host } from '../../../ports/host';

export const MAX_PATTERN_LENGTH = 4096;
/** In elements, with repetitions written out. The worst match costs this for each character of a name. */
export const MAX_PATTERN_SIZE = 2000;
const SLICE_MS = 4;

/** It may keep a few hundred KiB, so hold it only while matching. */
export interface TopicPattern {
  /** The whole name must match. */
  matches(topicName: string): boolean;
}

/** A string is the error message for the client. */
export function compileTopicPattern(source: string, host: Pick<Host, 'regularExpressions'>): TopicPattern | string {
  const matcher =
    source.length > MAX_PATTERN_LENGTH
      ? `it has more than ${MAX_PATTERN_LENGTH} characters`
      : host.regularExpressions.compile(source, MAX_PATTERN_SIZE);
  if (typeof matcher !== 'string') return { matches: matcher };
  return `The topic pattern ${quoted(source)} can't be used as an RE2 expression: ${matcher}.`;
}

/** Gives other work a turn every few milliseconds. */
export async function matchingTopics(
  pattern: TopicPattern,
  topicNames: Iterable<string>,
  { clock }: Pick<Host, 'clock'>,
): Promise<string[]> {
  const matching: string[] = [];
  let sliceStartMs = clock.monotonicMs();
  for (const name of topicNames) {
    if (clock.monotonicMs() - sliceStartMs >= SLICE_MS) {
      await yieldTurn(clock);
      sliceStartMs = clock.monotonicMs();
    }
    if (pattern.matches(name)) matching.push(name);
  }
  return matching;
}
