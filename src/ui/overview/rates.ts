import type { TopicDescription } from '../../client/api/admin-topics';

interface Mark {
  readonly endOffset: number;
  readonly atMs: number;
  /** The end went back to here. Its next step may only be its return. */
  readonly isAfterDrop: boolean;
  readonly rate: number | null;
}

type Identified = Pick<TopicDescription, 'topic' | 'topicId'>;

/** A topic that is deleted and created again has the same name and another id. */
export function identityOf({ topic, topicId }: Identified): string {
  return `${topic} ${topicId}`;
}

/** How fast each partition's end moves, in offsets a second. */
export class Rates {
  private readonly marks = new Map<string, (Mark | undefined)[]>();

  /** Over less than `shortestSpanMs`, one batch would look like a flood. */
  constructor(private readonly shortestSpanMs: number) {}

  /** A partition that missed some samples keeps its mark, so what it gained is spread over all that time. */
  advance(topic: Identified, endOffsets: readonly (number | null)[], atMs: number): (number | null)[] {
    const marks = this.marks.get(identityOf(topic)) ?? [];
    this.marks.set(identityOf(topic), marks);
    return endOffsets.map((endOffset, partition) => {
      if (endOffset === null) return null;
      const last = marks[partition];
      if (last !== undefined && atMs - last.atMs < this.shortestSpanMs) return last.rate;
      const isAfterDrop = last !== undefined && endOffset < last.endOffset;
      const isSteady = last !== undefined && !last.isAfterDrop && !isAfterDrop;
      const rate = isSteady ? ((endOffset - last.endOffset) * 1000) / (atMs - last.atMs) : null;
      marks[partition] = { endOffset, atMs, isAfterDrop, rate };
      return rate;
    });
  }

  keepOnly(topics: readonly Identified[]): void {
    const kept = new Set(topics.map(identityOf));
    for (const identity of this.marks.keys()) if (!kept.has(identity)) this.marks.delete(identity);
  }
}
