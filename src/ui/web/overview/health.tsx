import type { VNode } from 'preact';
import type { Overview } from '../../api/overview';
import { count, countOf, duration } from '../format';
import { paths } from '../paths';
import { worded, wordedStuck } from './problem-words';
import { Gaps, Problems } from './problems';

const STUCK_GROUPS_SHOWN = 5;
const NOTABLE_AGE_MS = 10_000;

export function Health({ overview }: { readonly overview: Overview }): VNode {
  const { problems, problemCount, lag, ageMs } = overview;
  const isOutage = problems.some(({ kind }) => kind === 'unreachable');
  const stuck = isOutage ? [] : wordedStuck(lag.stuck);
  const shown = [...problems.map(worded), ...stuck.slice(0, STUCK_GROUPS_SHOWN)];
  const gaps = isOutage ? [] : [...overview.gaps, ...(lag.problem === null ? [] : [lag.problem])];
  const hasMoreStuck = !isOutage && (stuck.length > STUCK_GROUPS_SHOWN || lag.stuckCount > lag.stuck.length);
  const isClear = shown.every(({ tone }) => tone === 'info');
  return (
    <section class="card" aria-label="Health">
      <div class={`health-head ${isClear ? 'good' : ''}`}>
        {isClear && (
          <svg viewBox="0 0 24 24" aria-hidden="true">
            <circle cx="12" cy="12" r="10" />
            <path d="m7.5 12.5 3 3 6-6.5" />
          </svg>
        )}
        <div>
          <h2 aria-live="polite">{isClear ? 'Nothing is unhealthy' : 'Unhealthy right now'}</h2>
          {isClear && <p class="muted">{allClearOf(overview)}</p>}
          {ageMs !== null && (isOutage || ageMs >= NOTABLE_AGE_MS) && (
            <p class="muted">The figures are from {duration(ageMs)} ago.</p>
          )}
        </div>
      </div>
      {shown.length > 0 && <Problems problems={shown} />}
      {(problemCount > problems.length || hasMoreStuck) && (
        <p class="health-more muted">
          {problemCount > problems.length && `${countOf(problemCount - problems.length, 'lesser problem')} not shown. `}
          {hasMoreStuck && <a href={paths.groups({ show: 'stuck' })}>All stuck groups</a>}
        </p>
      )}
      <Gaps gaps={gaps} />
    </section>
  );
}

function allClearOf({ lag: { groupCount, sampledCount } }: Overview): string {
  const cluster = 'Every broker is up, and every partition has a leader and all its replicas in sync.';
  if (groupCount === 0) return cluster;
  if (sampledCount >= groupCount) return `${cluster} No group has been found stuck.`;
  return `${cluster} ${count(sampledCount)} of ${countOf(groupCount, 'group')} checked so far.`;
}
