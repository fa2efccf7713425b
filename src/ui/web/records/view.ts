import type { Direction, Filter, Scope, Selection } from '../../api/records';
import { localTime } from '../format';
import { positionIn, wholeNumberIn, type Position } from './positions';
import { filterIn, inWords } from './search/conditions';

/** What the URL of a topic's Records tab asks for. */
export interface View {
  readonly scope: Scope;
  /** `older` has the newest first. */
  readonly toward: Direction;
  /** Where a list or a search begins, if not at an end of the topic. */
  readonly start: Position | undefined;
  readonly filter: Filter;
  readonly isLive: boolean;
}

export const NO_CURSOR = { older: undefined, newer: undefined } as const;
export const NO_START = { ...NO_CURSOR, offset: undefined, time: undefined } as const;

export function viewIn(topic: string, values: Readonly<Partial<Record<string, string>>>): View {
  const partition = wholeNumberIn(values.partition ?? '');
  const isLive = values.live === '1';
  const start = positionIn('offset', values.offset ?? '', 0) ?? positionIn('time', fixedTimeIn(values.time ?? ''), 0);
  const order = values.order ?? (start ? 'oldest' : 'newest');
  return {
    scope: {
      topic,
      partitions: partition === undefined ? undefined : [partition],
      isolation: values.uncommitted === '1' ? 'read_uncommitted' : undefined,
    },
    toward: order === 'oldest' && !isLive ? 'newer' : 'older',
    start: isLive ? undefined : start,
    filter: filterIn(values),
    isLive,
  };
}

/** A link must show the same whenever it is opened, so "15m" has no place in it. */
function fixedTimeIn(text: string): string {
  return /^\d+ ?[a-z]/.test(text.trim()) ? '' : text;
}

/** From the view's start, included, in the view's direction. */
export function selectionOf({ scope, toward, start, filter }: View): Selection {
  const whole = { ...scope, filter };
  if (start === undefined) return whole;
  const { by, value } = start;
  if (toward === 'newer') return by === 'offset' ? { ...whole, fromOffset: value } : { ...whole, fromTimeMs: value };
  return by === 'offset' ? { ...whole, toOffset: value + 1 } : { ...whole, toTimeMs: value + 1 };
}

export function selectionInWords(selection: Selection): string {
  const { partitions, isolation, fromOffset, toOffset, fromTimeMs, toTimeMs, filter = [] } = selection;
  const words = [
    isolation === 'read_uncommitted' ? 'Records, committed or not,' : 'Committed records',
    partitions ? `of partition ${partitions.join(', ')}` : 'of all partitions',
    fromOffset !== undefined && `from offset ${fromOffset}`,
    toOffset !== undefined && `before offset ${toOffset}`,
    fromTimeMs !== undefined && `from ${localTime(fromTimeMs)}`,
    toTimeMs !== undefined && `before ${localTime(toTimeMs)}`,
    filter.length > 0 && `where ${filter.map(inWords).join(' and ')}`,
  ];
  return `${words.filter((word) => word !== false).join(' ')}.`;
}
