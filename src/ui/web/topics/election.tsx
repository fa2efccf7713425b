import type { VNode } from 'preact';
import type { ElectionOutcome } from '../../api/topics';
import { call } from '../calls';
import { count, countOf, visible } from '../format';
import { ChangeButton, FormDialog } from '../parts/dialog';

interface ElectionButtonProps {
  /** Null is the whole cluster. */
  readonly topic: string | null;
  /** Undefined until it is known. */
  readonly electableCount: number | undefined;
  readonly onOutcome: (outcome: ElectionOutcome) => void;
}

export function ElectionButton({ topic, electableCount = 0, onOutcome }: ElectionButtonProps): VNode {
  return (
    <ChangeButton
      label={`Elect preferred leaders${electableCount > 0 ? ` (${count(electableCount)})` : ''}`}
      dialog={(close) => (
        <FormDialog
          title={`Elect preferred leaders in ${topic ?? 'every topic'}`}
          submitLabel="Elect"
          onSubmit={async () => onOutcome(await call('electPreferredLeaders', { topic }))}
          onClose={close}
        >
          <p>
            {electableCount === 0
              ? 'As last seen, nothing would change: each preferred leader leads already, or is down or out of sync.'
              : `${countOf(electableCount, 'partition')} can return to the preferred leader.`}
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
