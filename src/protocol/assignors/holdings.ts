import { required } from '../../base/assert';
import type { Uuid } from '../../base/uuid';
import type { Assignment } from './assignment';

/**
 * The uniform assignor's picture of a group is a graph in which a partition can travel along the arrows:
 * from a holder to a topic that it holds, to a cohort that subscribes to that topic, to a holder in that cohort.
 */
export abstract class Vertex {
  /** The search that last reached it, and in how many steps. */
  search: object | undefined;
  depth = 0;
  /** Its arrows that lead one step deeper in that search, and haven't proved to be dead ends. */
  private onward: Vertex[] = [];
  /** More of them, whose turn comes when those have had theirs. */
  private postponed: Vertex[] | undefined;

  reach(search: object, depth: number): void {
    this.search = search;
    this.depth = depth;
    this.onward = [];
    this.postponed = undefined;
  }

  /** The last to be added is the first to be followed. */
  addArrow(to: Vertex): void {
    this.onward.push(to);
  }

  nextArrow(): Vertex | undefined {
    if (this.onward.length === 0 && this.postponed !== undefined) {
      this.onward = this.postponed.reverse();
      this.postponed = undefined;
    }
    return this.onward.at(-1);
  }

  dropArrow(): void {
    this.onward.pop();
  }

  postponeArrow(): void {
    (this.postponed ??= []).push(required(this.onward.pop(), 'an arrow that was followed'));
  }
}

export class Topic extends Vertex {
  readonly cohorts: Cohort[] = [];

  constructor(
    readonly id: Uuid,
    readonly partitionCount: number,
  ) {
    super();
  }
}

export class Cohort extends Vertex {
  readonly holders: Holder[] = [];
}

/** A member, and the partitions that it has so far. */
export class Holder extends Vertex {
  load = 0;
  /** Those that may be passed on, the last first. No list is empty. */
  readonly movable = new Map<Topic, number[]>();
  private readonly pinned = new Map<Topic, number[]>();

  constructor(readonly memberId: string) {
    super();
  }

  /** For partitions that it had before, which stay until `unpin`. */
  pin(topic: Topic, partitions: number[]): void {
    if (partitions.length > 0) this.pinned.set(topic, partitions);
    this.load += partitions.length;
  }

  /** What it had before is still the last of each topic to go. */
  unpin(): void {
    for (const [topic, kept] of this.pinned) this.movable.set(topic, kept.concat(this.movable.get(topic) ?? []));
    this.pinned.clear();
  }

  /** Those that it may pass on, ending with the one of which it has most. */
  topicsByCount(): Topic[] {
    return [...this.movable].sort(([, left], [, right]) => left.length - right.length).map(([topic]) => topic);
  }

  take(topic: Topic, partition: number): void {
    const partitions = this.movable.get(topic);
    if (partitions === undefined) this.movable.set(topic, [partition]);
    else partitions.push(partition);
    this.load++;
  }

  release(topic: Topic): number {
    const partitions = this.movable.get(topic);
    const partition = required(partitions?.pop(), 'a partition to pass on');
    if (partitions?.length === 0) this.movable.delete(topic);
    this.load--;
    return partition;
  }

  /** Once unpinned. */
  assignment(): Assignment {
    const assignment = new Map<Uuid, Set<number>>();
    for (const [{ id }, partitions] of this.movable) assignment.set(id, new Set(partitions.sort((a, b) => a - b)));
    return assignment;
  }
}
