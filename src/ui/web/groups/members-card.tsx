import type { VNode } from 'preact';
import type { GroupDetails, MemberRow } from '../../api/groups';
import { count } from '../format';
import { Card } from '../parts/card';
import { Name } from '../parts/name';
import { Empty } from '../parts/states';
import { Pager, Table, type Column } from '../parts/table';
import { StuckBadge } from './group-badges';
import { rangesOf } from './partition-ranges';
import { hostOf } from './partitions-card';

const COLUMNS: readonly Column<MemberRow>[] = [
  {
    label: 'Client',
    cell: ({ clientId, stuckCount }) => (
      <div class="group-name">
        <Name text={clientId} /> <StuckBadge count={stuckCount} />
      </div>
    ),
  },
  { label: 'Host', isMinor: true, cell: ({ clientHost }) => hostOf(clientHost) },
  { label: 'Member id', isMinor: true, cell: (row) => <IdCell row={row} /> },
  { label: 'Partitions', cell: (row) => <AssignmentCell row={row} /> },
  { label: 'Lag', isNumber: true, cell: ({ lag }) => count(lag) },
];

interface MembersCardProps {
  readonly group: GroupDetails;
  readonly setPage: (page: number) => void;
}

export function MembersCard({ group: { members }, setPage }: MembersCardProps): VNode {
  return (
    <Card title="Members">
      {members.rows.length === 0 ? (
        <Empty title="No members">No consumer has joined this group, or all have left.</Empty>
      ) : (
        <Table label="Members" rows={members.rows} keyOf={({ memberId }) => memberId} columns={COLUMNS} />
      )}
      <Pager {...members} setPage={setPage} />
    </Card>
  );
}

function IdCell({ row: { memberId, instanceId } }: { readonly row: MemberRow }): VNode {
  return (
    <>
      <span class="mono">
        <Name text={memberId} />
      </span>
      {instanceId !== null && (
        <div class="muted">
          Static, as <Name text={instanceId} />
        </div>
      )}
    </>
  );
}

function AssignmentCell({ row: { assignment, partitionCount } }: { readonly row: MemberRow }): VNode {
  if (partitionCount === 0) return <span class="muted">None</span>;
  const otherCount = assignment.reduce((left, { partitions }) => left - partitions.length, partitionCount);
  return (
    <>
      {assignment.map(({ topic, partitions }) => (
        <div key={topic} class="group-name">
          <Name text={topic} /> <span class="muted">{rangesOf(partitions)}</span>
        </div>
      ))}
      {otherCount > 0 && <div class="muted">and {count(otherCount)} more</div>}
    </>
  );
}
