import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Destination, RedriveSource } from '../../../api/records';
import { call } from '../../calls';
import { count, countOf, visible } from '../../format';
import { Name } from '../../parts/name';
import { Table, type Column } from '../../parts/table';
import { StepProgress } from '../step-progress';
import { useSteps } from '../use-steps';
import { planOf, previewAfter, type RedrivePreview } from './redrive';

const COLUMNS: readonly Column<Destination>[] = [
  { label: 'To topic', cell: ({ topic }) => (topic === null ? <i class="muted">none</i> : <Name text={topic} />) },
  { label: 'Records', isNumber: true, cell: ({ recordCount }) => count(recordCount) },
  {
    label: 'Plan',
    cell: ({ problem }) => (problem === null ? 'Send' : <span class="remark warn">Leave out. {visible(problem)}</span>),
  },
];

interface RedrivePreviewStageProps {
  readonly source: RedriveSource;
  readonly onBack: () => void;
  readonly onConfirm: (preview: RedrivePreview) => void;
}

export function RedrivePreviewStage({ source, onBack, onConfirm }: RedrivePreviewStageProps): VNode {
  const {
    state: preview,
    failure,
    run,
  } = useSteps<RedrivePreview | undefined>(
    undefined,
    async (last, signal) =>
      previewAfter(last, await call('previewRedrive', { ...source, cursor: last?.cursor ?? null }, signal)),
    (last) => last?.cursor !== null,
  );
  const back = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => back.current?.focus(), []);
  const isDone = preview?.cursor === null;
  const recordCount = isDone ? planOf(preview).recordCount : 0;
  return (
    <>
      {!isDone && <StepProgress label="Preview" progress={preview} />}
      {preview && preview.destinations.length > 0 && (
        <div class="card">
          <Table
            label="Destinations"
            columns={COLUMNS}
            rows={preview.destinations}
            keyOf={({ topic }) => JSON.stringify(topic)}
          />
        </div>
      )}
      {failure ? (
        <p class="banner bad" role="alert">
          {visible(failure.message)}
        </p>
      ) : (
        <p role="status">
          {!isDone
            ? 'Counting the records…'
            : recordCount === 0
              ? 'There is nothing to send.'
              : "This can't be undone. The dead letters also stay here, so a second redrive would send them again."}
        </p>
      )}
      <div class="dialog-buttons">
        <button ref={back} type="button" onClick={onBack}>
          Back
        </button>
        {failure && (
          <button type="button" onClick={() => run()}>
            Try again
          </button>
        )}
        <button type="button" class="danger" disabled={recordCount === 0} onClick={() => preview && onConfirm(preview)}>
          {recordCount === 0 ? 'Redrive' : `Redrive ${countOf(recordCount, 'record')}`}
        </button>
      </div>
    </>
  );
}
