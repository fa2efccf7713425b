import type { VNode } from 'preact';
import type { ElectionOutcome } from '../../api/topics';
import { call } from '../calls';
import { count, countOf, visible } from '../format';
import { ChangeButton, FormDialog } from '../parts/dialog';

interface ElectionButtonProps {
  /** Null is the whole cluster. */
  readonly topic: string | null;
  /** Undefined until it is known. */
  readonly displacedCount: number | undefined;
  readonly onOutcome: (outcome: ElectionOutcome) => void;
}

export function ElectionButton({ topic, displacedCount = 0, onOutcome }: ElectionButtonProps): VNode {
  return (
    <ChangeButton
      label={`Elect preferred leaders${displacedCount > 0 ? ` (${count(displacedCount)})` : ''}`}
      dialog={(close) => (
        <FormDialog
          title={`Elect preferred leaders in ${topic ?? 'every topic'}`}
          submitLabel="Elect"
          onSubmit={async () => onOutcome(await call('electPreferredLeaders', { topic }))}
          onClose={close}
        >
          <p>
            {displacedCount === 0
              ? 'No partition was last seen with another leader than its preferred one.'
              : `${countOf(displacedCount, 'partition has', 'partitions have')} another leader than the preferred one.`}
          </p>
          <p class="muted">
            A partition's first replica takes the lead if it is in sync. No data moves, and clients follow by
            themselves.
          </p>
        </FormDialog>
      )}
    />
  );
}

interface ElectionReportProps {
  readonly outcome: ElectionOutcome;
  readonly onDismiss: () => void;
}

export function ElectionReport({ outcome, onDismiss }: ElectionReportProps): VNode {
  const { movedCount, unneededCount, failures } = outcome;
  return (
    <div class={`banner with-action ${failures.length > 0 ? 'warn' : 'good'}`} role="status" aria-label="Election">
      <div>
        <p>
          <strong>{countOf(movedCount, 'partition')} changed leader.</strong>
          {unneededCount > 0 && ` ${count(unneededCount)} already had the preferred one.`}
        </p>
        {failures.map((failure) => (
          <p key={failure.reason}>
            {count(failure.count)} failed: {visible(failure.partitions.join(', '))}
            {failure.count > failure.partitions.length && ' and more'}. {visible(failure.reason)}
          </p>
        ))}
      </div>
      <button type="button" onClick={onDismiss}>
        Dismiss
      </button>
    </div>
  );
}
