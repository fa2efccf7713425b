import type { VNode } from 'preact';
import { duration, localTime, visible } from '../format';
import { Badge } from '../parts/badge';
import { Name } from '../parts/name';
import type { Worded } from './problem-words';

const SEVERITIES = { bad: 'Critical', warn: 'Warning', info: 'Notice' } as const;
const WORST_FIRST = Object.keys(SEVERITIES);

export function Problems({ problems }: { readonly problems: readonly Worded[] }): VNode {
  const sorted = problems.toSorted((one, other) => WORST_FIRST.indexOf(one.tone) - WORST_FIRST.indexOf(other.tone));
  return (
    <ul class="problems" aria-label="Problems">
      {sorted.map(({ key, tone, title, consequence, links, lastedMs, wasSeenToStart }) => (
        <li key={key} class={tone}>
          <Badge tone={tone}>{SEVERITIES[tone]}</Badge>
          <div class="problem-words">
            <strong>{title}</strong>
            <p class="muted">{consequence}</p>
          </div>
          <div class="problem-links">
            {links.map(({ label, href }) => (
              <a key={href} href={href}>
                <Name text={label} />
              </a>
            ))}
          </div>
          <span class="problem-age muted" title={`First seen at ${localTime(Date.now() - lastedMs).slice(0, 19)}`}>
            {ageOf(lastedMs, wasSeenToStart)}
          </span>
        </li>
      ))}
    </ul>
  );
}

function ageOf(lastedMs: number, wasSeenToStart: boolean): string {
  if (lastedMs < 1000) return wasSeenToStart ? 'just now' : 'just seen';
  return `for ${duration(lastedMs)}${wasSeenToStart ? '' : ' or more'}`;
}

/** What the brokers wouldn't tell, so that an all-clear isn't taken for more than it is. */
export function Gaps({ gaps }: { readonly gaps: readonly string[] }): VNode | null {
  if (gaps.length === 0) return null;
  return (
    <ul class="gaps muted" aria-label="Not checked">
      {gaps.map((gap) => (
        <li key={gap}>{visible(gap)}</li>
      ))}
    </ul>
  );
}
