import type { VNode } from 'preact';
import type { Caveats, Condition, TopicRow } from '../../api/topics';
import { count, localTime, visible } from '../format';
import { Badge, type Tone } from '../parts/badge';

const LOOKS: Record<Condition, { readonly tone: Tone; readonly one: string; readonly counted: string }> = {
  offline: { tone: 'bad', one: 'Offline', counted: 'offline' },
  'silent-leader': { tone: 'bad', one: 'Leader silent', counted: 'with a silent leader' },
  'under-min-isr': { tone: 'bad', one: 'Below min ISR', counted: 'below min ISR' },
  'under-replicated': { tone: 'warn', one: 'Under-replicated', counted: 'under-replicated' },
  healthy: { tone: 'good', one: 'Healthy', counted: 'healthy' },
};

export function ConditionBadge({ condition }: { readonly condition: Condition }): VNode {
  return <Badge tone={LOOKS[condition].tone}>{LOOKS[condition].one}</Badge>;
}

/** In an outage, "healthy" would be a claim about the past. */
export function TopicHealth({ row, outage }: { readonly row: TopicRow } & Pick<Caveats, 'outage'>): VNode {
  const { condition, conditionCount, unhealthyCount, movingCount } = row;
  if (outage !== null) return <Badge tone="plain">Unknown</Badge>;
  const { tone, one, counted } = LOOKS[condition];
  return (
    <span class="row topic-health">
      <Badge tone={tone}>{condition === 'healthy' ? one : `${count(conditionCount)} ${counted}`}</Badge>
      {unhealthyCount > conditionCount && <Badge tone="warn">{count(unhealthyCount - conditionCount)} more</Badge>}
      {movingCount > 0 && <Badge tone="info">{count(movingCount)} moving</Badge>}
    </span>
  );
}

export function replicaCountOf({ replicas: { fewest, most } }: TopicRow): string {
  return fewest === most ? `${most}` : `${fewest}–${most}`;
}

export function CaveatBanners({ outage, gaps }: Caveats): VNode {
  return (
    <>
      {outage && (
        <p class="banner bad" role="alert">
          <strong>No broker has answered since {localTime(outage.sinceMs).slice(0, 19)}.</strong> This is what was last
          seen. {visible(outage.reason)}
        </p>
      )}
      {gaps.length > 0 && <p class="banner plain">{visible(gaps.join(' '))}</p>}
    </>
  );
}
