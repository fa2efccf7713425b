import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { call } from '../../calls';
import { count, countOf, visible } from '../../format';
import { Badge } from '../../parts/badge';
import { Empty } from '../../parts/states';
import { RecordTable } from '../record-table';
import { StepProgress } from '../step-progress';
import { UnreadPartitions } from '../unread-partitions';
import { useSteps } from '../use-steps';
import { selectionInWords, selectionOf, type View } from '../view';
import { continued, goesOn, NEW_SEARCH, searchAfter, type Search } from './search';

export function SearchHits({ view }: { readonly view: View }): VNode {
  const selection = selectionOf(view);
  const { toward } = view;
  const advance = async (search: Search, signal: AbortSignal): Promise<Search> => {
    const cursor = search.progress?.cursor ?? null;
    return searchAfter(search, await call('searchRecords', { ...selection, toward, cursor }, signal), toward);
  };
  const { state, isRunning, failure, run, stop } = useSteps(NEW_SEARCH, advance, goesOn);
  const { hits, hitCount, progress, unread } = state;
  const isDone = progress?.cursor === null;
  const table = useMemo(() => <RecordTable rows={hits} />, [hits]);
  return (
    <>
      {failure && (
        <p class="banner bad" role="alert">
          <strong>The search couldn't go on.</strong> {visible(failure.message)}
        </p>
      )}
      <UnreadPartitions unread={unread} />
      <div class="card">
        <div class="records-status">
          <span role="status">
            {isDone ? (
              <Badge tone={unread.length > 0 ? 'warn' : 'good'}>{unread.length > 0 ? 'Done in part' : 'Done'}</Badge>
            ) : (
              <Badge tone={isRunning ? 'info' : 'warn'}>{isRunning ? 'Searching' : 'Stopped'}</Badge>
            )}
          </span>
          <p>
            <strong>{countOf(hitCount, 'match', 'matches')}</strong>
            {progress && ` in ${count(progress.doneOffsets)} of ${countOf(progress.totalOffsets, 'offset')}`}
            {hits.length < hitCount && (
              <span class="muted"> · the first {count(hitCount - hits.length)} are no longer shown</span>
            )}
          </p>
          <button onClick={isRunning ? stop : () => run(isDone ? NEW_SEARCH : continued(state))}>
            {isRunning ? 'Cancel' : isDone ? 'Run again' : 'Continue'}
          </button>
          <StepProgress label="Search" progress={progress} />
        </div>
        {hits.length > 0 ? (
          table
        ) : (
          <Empty title={isDone ? 'No record matches' : 'No match so far'}>{visible(selectionInWords(selection))}</Empty>
        )}
      </div>
    </>
  );
}
