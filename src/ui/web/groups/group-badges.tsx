import type { VNode } from 'preact';
import type { GroupPhase, GroupRow, Verdict } from '../../api/groups';
import { count, visible } from '../format';
import { Badge, type Tone } from '../parts/badge';
import './groups.css';

const PHASES: Record<GroupPhase, readonly [Tone, string]> = {
  stable: ['good', 'Stable'],
  rebalancing: ['warn', 'Rebalancing'],
  empty: ['plain', 'Empty'],
  unknown: ['bad', 'Unknown'],
};

const VERDICTS: Record<Verdict, readonly [tone: Tone, label: string, meaning: string]> = {
  stuck: ['bad', 'Stuck', 'Its owner has a record to read, and commits nothing'],
  'no-owner': ['warn', 'No owner', 'It has lag, and no member of the group is assigned to it'],
  'open-transaction': ['warn', 'Open transaction', 'What comes next belongs to a transaction that has not ended'],
  unknown: ['warn', 'End unknown', "Its leader didn't give its end. The last known one is shown"],
  behind: ['info', 'Behind', 'It has lag, and is not known to be stuck'],
  'no-commit': ['plain', 'No commit', 'The group has committed nothing here, so it has no lag to show'],
  'caught-up': ['good', 'Caught up', 'No record is left to read'],
};

export function GroupState({ row }: { readonly row: Pick<GroupRow, 'phase' | 'state'> }): VNode {
  const [tone, label] = PHASES[row.phase];
  return (
    <span class="group-badge" title={row.state === label ? undefined : row.state}>
      <Badge tone={tone}>{label}</Badge>
    </span>
  );
}

/** Nothing for an ordinary group of consumers. */
export function GroupKind({ row }: { readonly row: Pick<GroupRow, 'type' | 'protocolType'> }): VNode | null {
  const kind = row.type === 'classic' ? row.protocolType : row.type;
  return kind === '' || kind === 'consumer' ? null : <Badge tone="info">{visible(kind).slice(0, 30)}</Badge>;
}

export function StuckBadge({ count: stuckCount }: { readonly count: number | null }): VNode | null {
  return stuckCount ? <Badge tone="bad">{count(stuckCount)} stuck</Badge> : null;
}

export function VerdictBadge({ verdict }: { readonly verdict: Verdict }): VNode {
  const [tone, label, meaning] = VERDICTS[verdict];
  return (
    <span class="group-badge" title={meaning}>
      <Badge tone={tone}>{label}</Badge>
    </span>
  );
}
