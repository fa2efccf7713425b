import type { Command } from 'commander';
import { quoted } from '../../../base/settings/quoted';
import { nameOf } from '../../../client/partitions';
import { chosenFlag, isGiven } from '../../shell/options';
import { RESET_WAYS } from '../consumer-groups/flags';
import { readOffsetsFile, type SavedOffset } from '../consumer-groups/offsets-file';
import { destinationOf } from '../consumer-groups/reset';
import type { Destination } from '../consumer-groups/reset-plans';
import type { Flags } from './flags';

/** The lists of topics are sorted and distinct. */
export interface Request {
  readonly applicationId: string;
  readonly inputTopics: readonly string[];
  readonly intermediateTopics: readonly string[];
  /** Undefined for all. */
  readonly internalTopics: readonly string[] | undefined;
  /** For the input topics. */
  readonly to: Destination | SavedOffset[];
}

const distinct = (lists: readonly string[][] = []): string[] => [...new Set(lists.flat())].sort();

export function requestOf(command: Command, flags: Flags): Request {
  const [inputTopics, intermediateTopics] = [distinct(flags.inputTopics), distinct(flags.intermediateTopics)];
  const twice = inputTopics.find((topic) => intermediateTopics.includes(topic));
  if (twice !== undefined) throw new Error(`${twice} is in both --input-topics and --intermediate-topics.`);
  const way = RESET_WAYS.some((flag) => isGiven(command, flag)) ? chosenFlag(command, RESET_WAYS) : undefined;
  if (way !== undefined && inputTopics.length === 0) throw new Error(`${way} needs --input-topics.`);
  return {
    applicationId: flags.applicationId,
    inputTopics,
    intermediateTopics,
    internalTopics: flags.internalTopics && distinct(flags.internalTopics),
    to: way === '--from-file' ? savedOffsets(flags, inputTopics) : destinationOf(way ?? '--to-earliest', flags),
  };
}

function savedOffsets({ fromFile = '', applicationId }: Flags, inputTopics: readonly string[]): SavedOffset[] {
  const lines = readOffsetsFile(fromFile, applicationId);
  for (const line of lines) {
    if (line.groupId !== applicationId)
      throw new Error(`${line.place}: the line is for group ${quoted(line.groupId)}.`);
    if (!inputTopics.includes(line.topic)) throw new Error(`${line.place}: ${nameOf(line)} is outside --input-topics.`);
  }
  return lines;
}
