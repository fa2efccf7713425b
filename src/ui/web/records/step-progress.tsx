import type { VNode } from 'preact';
import type { Progress } from '../../api/records';

/** Without `progress`, the first step is still under way. */
export function StepProgress({
  label,
  progress,
}: {
  readonly label: string;
  readonly progress: Progress | undefined;
}): VNode {
  const share = progress?.cursor === null ? 1 : (progress?.doneOffsets ?? 0) / (progress?.totalOffsets || 1);
  return <progress class="step-progress" aria-label={label} max={1} value={share} />;
}
