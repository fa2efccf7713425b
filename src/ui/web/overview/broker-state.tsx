import type { VNode } from 'preact';
import { NEARLY_FULL, type BrokerRow } from '../../api/overview';
import { UNKNOWN } from '../format';
import { Badge } from '../parts/badge';

const STATES = {
  up: { tone: 'good', label: 'Up' },
  silent: { tone: 'bad', label: 'No answer' },
  down: { tone: 'bad', label: 'Down' },
} as const;

export function BrokerBadges({ broker }: { readonly broker: BrokerRow }): VNode {
  const { tone, label } = STATES[broker.state];
  return (
    <>
      <Badge tone={tone}>{label}</Badge> {broker.isController && <Badge tone="info">Controller</Badge>}
    </>
  );
}

/** `share` is from 0 to 1. */
export function DiskUse({ share }: { readonly share: number | null }): VNode {
  if (share === null) return <>{UNKNOWN}</>;
  const percent = `${Math.floor(share * 100)}%`;
  return (
    <span class={`gauge ${share >= NEARLY_FULL ? 'bad' : ''}`}>
      <span class="gauge-track" aria-hidden="true">
        <span style={{ width: percent }} />
      </span>
      <span class="gauge-figure">{percent}</span>
    </span>
  );
}
