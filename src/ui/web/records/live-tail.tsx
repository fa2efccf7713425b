import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { asFailure, call } from '../calls';
import { count, countOf, visible } from '../format';
import { Badge } from '../parts/badge';
import { Empty, Loading } from '../parts/states';
import { RecordTable } from './record-table';
import { MAX_TAIL_ROWS, NEW_TAIL, tailAfter, type Tail } from './tail';
import { UnreadPartitions } from './unread-partitions';
import { useSteps } from './use-steps';
import type { View } from './view';

const BETWEEN_STEPS_MS = 500;
const AFTER_FAILURE_MS = 2000;

/** Resolves after `delayMs`, or later when the tab is visible again. */
function nextTurn(delayMs: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const whenVisible = (): void => {
      if (document.hidden) document.addEventListener('visibilitychange', whenVisible, { once: true, signal });
      else resolve();
    };
    const timer = setTimeout(whenVisible, delayMs);
    signal.onabort = () => {
      clearTimeout(timer);
      reject(signal.reason as Error);
    };
  });
}

async function advance({ scope, filter }: View, tail: Tail, signal: AbortSignal): Promise<Tail> {
  const { cursor, problem } = tail;
  await nextTurn(problem !== undefined ? AFTER_FAILURE_MS : cursor === null ? 0 : BETWEEN_STEPS_MS, signal);
  try {
    if (cursor !== null || filter.length > 0) {
      return tailAfter(tail, await call('tailRecords', { ...scope, filter, cursor }, signal));
    }
    const page = await call('readRecords', { ...scope, start: { at: 'newest' }, toward: 'older' }, signal);
    return { ...NEW_TAIL, rows: page.rows, cursor: page.newerCursor, unread: page.unread };
  } catch (error) {
    signal.throwIfAborted();
    return { ...tail, problem: asFailure(error).message };
  }
}

export function LiveTail({ view }: { readonly view: View }): VNode {
  const steps = useSteps(
    NEW_TAIL,
    (tail, signal) => advance(view, tail, signal),
    () => true,
  );
  const { rows, cursor, newOffsets, skippedOffsets, unread, problem } = steps.state;
  const [resumeCount, setResumeCount] = useState(0);
  const resume = (): void => {
    setResumeCount(resumeCount + 1);
    steps.run();
  };
  const isFailing = steps.isRunning && problem !== undefined;
  return (
    <>
      {isFailing && (
        <p class="banner bad" role="alert">
          <strong>The tail is interrupted, and keeps trying.</strong> {visible(problem)}
        </p>
      )}
      <UnreadPartitions unread={unread} />
      <div class="card">
        <div class="records-status">
          <span role="status">
            {!steps.isRunning ? (
              <Badge tone="warn">Paused</Badge>
            ) : (
              <Badge tone={isFailing ? 'bad' : 'good'}>{isFailing ? 'Interrupted' : 'Live'}</Badge>
            )}
          </span>
          <p>
            {countOf(newOffsets, 'new offset')}
            {skippedOffsets > 0 && `, ${count(skippedOffsets)} skipped to keep up`}
            {rows.length === MAX_TAIL_ROWS && <span class="muted"> · the last {MAX_TAIL_ROWS} records stay</span>}
          </p>
          <button onClick={steps.isRunning ? steps.stop : resume}>{steps.isRunning ? 'Pause' : 'Resume'}</button>
        </div>
        {rows.length > 0 ? (
          // A row must stay put from the moment that it is reached for. Resuming closes those that are open.
          <div onPointerDown={steps.stop} onFocusIn={steps.stop}>
            <RecordTable key={resumeCount} rows={rows} />
          </div>
        ) : cursor === null ? (
          steps.isRunning && !isFailing && <Loading />
        ) : (
          <Empty title={view.filter.length > 0 ? 'Waiting for a record that matches' : 'Waiting for records'} />
        )}
      </div>
    </>
  );
}
