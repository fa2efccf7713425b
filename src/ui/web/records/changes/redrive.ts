import type { Destination, Progress, RedriveFailure, RedrivePreviewStep, RedriveStep } from '../../../api/records';

export interface RedrivePreview extends Progress {
  readonly destinations: readonly Destination[];
  readonly startCursor: string;
}

/** What a preview promised, and the person confirmed. */
interface RedrivePlan {
  readonly confirmedTopics: readonly string[];
  readonly recordCount: number;
}

export interface Redrive extends Progress {
  readonly sentCount: number;
  readonly leftOutCount: number;
  readonly skippedCount: number;
  readonly deletedOffsets: number;
  readonly failure: RedriveFailure | null;
}

export function previewAfter(preview: RedrivePreview | undefined, step: RedrivePreviewStep): RedrivePreview {
  const byTopic = new Map(preview?.destinations.map((destination) => [destination.topic, destination]));
  for (const { topic, recordCount, problem } of step.destinations) {
    const earlier = byTopic.get(topic);
    byTopic.set(topic, {
      topic,
      recordCount: recordCount + (earlier?.recordCount ?? 0),
      problem: problem ?? earlier?.problem ?? null,
    });
  }
  return { ...step, destinations: [...byTopic.values()], startCursor: preview?.startCursor ?? step.startCursor };
}

export function planOf({ destinations }: RedrivePreview): RedrivePlan {
  const sound = destinations.filter(({ problem }) => problem === null);
  return {
    confirmedTopics: sound.flatMap(({ topic }) => topic ?? []),
    recordCount: sound.reduce((sum, { recordCount }) => sum + recordCount, 0),
  };
}

export function newRedrive({ startCursor, totalOffsets }: RedrivePreview): Redrive {
  const counts = { doneOffsets: 0, sentCount: 0, leftOutCount: 0, skippedCount: 0, deletedOffsets: 0 };
  return { ...counts, cursor: startCursor, totalOffsets, failure: null };
}

export function redriveAfter(redrive: Redrive, step: RedriveStep): Redrive {
  return {
    ...step,
    sentCount: redrive.sentCount + step.sentCount,
    leftOutCount: redrive.leftOutCount + step.leftOutCount,
    deletedOffsets: redrive.deletedOffsets + step.deletedOffsets,
    skippedCount: redrive.skippedCount,
  };
}

export function skippingTo(redrive: Redrive, skipCursor: string): Redrive {
  return { ...redrive, cursor: skipCursor, skippedCount: redrive.skippedCount + 1, failure: null };
}
