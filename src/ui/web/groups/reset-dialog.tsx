import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { MAX_RESET_PARTITIONS, type GroupDetails, type ResetAsk, type ResetPreview } from '../../api/groups';
import { asFailure, call } from '../calls';
import { count, countOf, localTime, visible } from '../format';
import { FormDialog } from '../parts/dialog';
import { Field } from '../parts/field';
import { announce } from '../parts/notices';
import { Loading } from '../parts/states';
import { partitionsIn } from './partition-ranges';
import { PreviewTable } from './preview-table';
import { targetOf, type TargetKind } from './reset-target';

const TYPING_PAUSE_MS = 200;
const HOUR_MS = 3_600_000;

const KINDS: Record<TargetKind, { readonly label: string; readonly field?: string; readonly advice?: string }> = {
  earliest: { label: 'The earliest offset' },
  latest: { label: 'The end' },
  time: { label: 'A time', field: 'Time', advice: 'Write the time as 2026-03-01 14:05:00.' },
  offset: { label: 'An offset', field: 'Offset', advice: 'Write the offset as a whole number of 0 or more.' },
  shift: { label: 'A shift', field: 'Shift by', advice: 'Write a number of offsets: -100 goes back, and 1 skips one.' },
};

interface ResetDialogProps {
  readonly group: GroupDetails;
  readonly onReset: () => void;
  readonly onClose: () => void;
}

export function ResetDialog({ group, onReset, onClose }: ResetDialogProps): VNode {
  const { groupId, allTopics, obstacle } = group;
  const [kind, setKind] = useState<TargetKind>('earliest');
  const [typed, setTyped] = useState<Partial<Record<TargetKind, string>>>({
    time: localTime(Date.now() - HOUR_MS).slice(0, 19),
  });
  const [topic, setTopic] = useState(allTopics.length === 1 ? (allTopics[0] ?? '') : '');
  const [partitionText, setPartitionText] = useState('');
  const [refusalCount, setRefusalCount] = useState(0);

  const to = targetOf(kind, typed[kind] ?? '');
  const partitions = topic === '' || partitionText.trim() === '' ? null : partitionsIn(partitionText);
  const ask = to && partitions !== undefined ? { groupId, to, scope: topic ? { topic, partitions } : null } : undefined;
  // Consumers commit as they leave, so a preview from while they ran no longer holds.
  const { preview, problem } = usePreview(ask, `${refusalCount} ${obstacle === null}`);

  const apply = async (): Promise<void> => {
    const moves = preview?.moves ?? [];
    try {
      await call('resetOffsets', { groupId, moves });
    } catch (error) {
      setRefusalCount(refusalCount + 1);
      throw error;
    }
    announce(`Reset the offsets of ${countOf(moves.length, 'partition')}.`);
    onReset();
  };
  const { field, advice } = KINDS[kind];
  return (
    <FormDialog
      title={`Reset the offsets of ${groupId}`}
      submitLabel="Apply reset"
      isDestructive
      isWide
      canSubmit={obstacle === null && preview !== undefined}
      onSubmit={apply}
      onClose={onClose}
    >
      {obstacle !== null && <p class="banner warn">{obstacle}</p>}
      {/* Enter in a field would apply a preview that may have appeared only just now. */}
      <div
        class="fields reset-fields"
        onKeyDown={(event) =>
          event.key === 'Enter' && event.target instanceof HTMLInputElement && event.preventDefault()
        }
      >
        <Field label="Move to">
          <select value={kind} onChange={({ currentTarget }) => setKind(currentTarget.value as TargetKind)}>
            {Object.entries(KINDS).map(([value, { label }]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </select>
        </Field>
        {field !== undefined && (
          <Field label={field} hint={kind === 'time' && `In ${Intl.DateTimeFormat().resolvedOptions().timeZone}`}>
            <input
              autocomplete="off"
              value={typed[kind] ?? ''}
              onInput={({ currentTarget }) => setTyped({ ...typed, [kind]: currentTarget.value })}
            />
          </Field>
        )}
        <Field label="Topic">
          <select value={topic} onChange={({ currentTarget }) => setTopic(currentTarget.value)}>
            <option value="">All with a commit</option>
            {allTopics.map((each) => (
              <option key={each} value={each}>
                {visible(each)}
              </option>
            ))}
          </select>
        </Field>
        <Field label="Partitions">
          <input
            autocomplete="off"
            placeholder={topic === '' ? 'All' : 'All, or like 0, 3-5'}
            disabled={topic === ''}
            value={topic === '' ? '' : partitionText}
            onInput={({ currentTarget }) => setPartitionText(currentTarget.value)}
          />
        </Field>
      </div>
      <div class="reset-preview stack">
        {ask === undefined ? (
          <p class="state" role="status">
            {to === undefined ? advice : `Write up to ${count(MAX_RESET_PARTITIONS)} partitions, like 0, 3-5.`}
          </p>
        ) : problem !== undefined ? (
          <div class="state failed" role="alert">
            <strong>No preview</strong>
            <p>{visible(problem)}</p>
            <button type="button" onClick={() => setRefusalCount(refusalCount + 1)}>
              Try again
            </button>
          </div>
        ) : preview === undefined ? (
          <Loading label="Working out the offsets…" />
        ) : (
          <PreviewTable preview={preview} />
        )}
      </div>
    </FormDialog>
  );
}

interface Previewed {
  readonly question?: string;
  readonly preview?: ResetPreview;
  readonly problem?: string;
}

/** Only ever the answer to this very question, which is asked anew when `occasion` changes. */
function usePreview(ask: ResetAsk | undefined, occasion: string): Previewed {
  const question = JSON.stringify([ask, occasion]);
  const [previewed, setPreviewed] = useState<Previewed>({});
  useEffect(() => {
    if (ask === undefined) return undefined;
    const leaving = new AbortController();
    const askNow = async (): Promise<void> => {
      const outcome = await call('previewReset', ask, leaving.signal).then(
        (preview) => ({ preview }),
        (error: unknown) => ({ problem: asFailure(error).message }),
      );
      if (!leaving.signal.aborted) setPreviewed({ question, ...outcome });
    };
    const timer = setTimeout(() => void askNow(), previewed.question === undefined ? 0 : TYPING_PAUSE_MS);
    return () => {
      clearTimeout(timer);
      leaving.abort();
    };
  }, [question]);
  return previewed.question === question ? previewed : {};
}
