import { EARLIEST, LATEST } from '../../protocol/apis/list-offsets';
import type { TopicPartition } from '../api/common';
import type { StartingPoint } from '../api/consumer';
import { checkChoice, checkNames, checkWhole, invalidArgument, isObject } from '../arguments';
import { ClientError } from '../client-error';
import { nameOf } from '../partitions';
import { Cursor, type CursorEvents } from './cursor';
import type { StreamParts } from './fetching/record-stream';

export function checkStartingPoint(caller: string, name: string, point: unknown): StartingPoint {
  if (typeof point === 'number') return checkWhole(caller, name, point);
  if (!isObject(point))
    return checkChoice(caller, `${name}, unless it is an offset or { timestamp },`, point, ['earliest', 'latest']);
  if (typeof point.getTime === 'function')
    throw invalidArgument(caller, 'for a Date, give { timestamp: date.getTime() }.');
  checkNames(caller, point, ['timestamp']);
  return { timestamp: checkWhole(caller, 'timestamp', point.timestamp) };
}

export function seek(cursor: Cursor, to: StartingPoint): void {
  if (typeof to === 'number') cursor.moveTo(to, -1);
  else cursor.lookFor(to === 'earliest' ? EARLIEST : to === 'latest' ? LATEST : to.timestamp);
}

/** The partitions that one reader has, and which of them have a record to hand out. */
export class Cursors {
  readonly all = new Map<string, Cursor>();
  /** Set by whatever hands records out. */
  onReady: () => void = () => undefined;
  /** In the order in which they became ready, so that each gets its turn. */
  private readonly ready = new Set<Cursor>();
  private readonly cursorEvents: CursorEvents;

  constructor(
    private readonly parts: StreamParts,
    readonly events: Omit<CursorEvents, 'offered'>,
  ) {
    this.cursorEvents = { ...events, offered: (cursor) => this.offer(cursor) };
  }

  get hasOthersReady(): boolean {
    return this.ready.size > 0;
  }

  add({ topic, partition }: TopicPartition): Cursor {
    const cursor = new Cursor(topic, partition, this.parts, this.cursorEvents);
    this.all.set(nameOf(cursor), cursor);
    return cursor;
  }

  open(cursor: Cursor): void {
    if (cursor.stage === 'new') cursor.stage = 'open';
    this.events.needsFetch();
  }

  remove(cursor: Cursor): void {
    cursor.stage = 'gone';
    this.ready.delete(cursor);
    if (this.all.get(nameOf(cursor)) === cursor) this.all.delete(nameOf(cursor));
    this.events.moved();
  }

  /** Those that are still ours. */
  owned(): Cursor[] {
    return [...this.all.values()].filter(({ stage }) => stage !== 'gone');
  }

  require({ topic, partition }: TopicPartition): Cursor {
    const name = nameOf({ topic, partition });
    const cursor = this.all.get(name);
    if (cursor !== undefined && cursor.stage !== 'gone') return cursor;
    const message = `${name} isn't assigned to this consumer. It may have moved, or you may need to await ready() first.`;
    throw new ClientError('NOT_ASSIGNED', message, { topic, partition });
  }

  offer(cursor: Cursor): void {
    if (!cursor.isReady) return;
    this.ready.add(cursor);
    this.onReady();
  }

  nextReady(): Cursor | undefined {
    for (const cursor of this.ready) {
      this.ready.delete(cursor);
      if (cursor.isReady) return cursor;
    }
    return undefined;
  }
}
