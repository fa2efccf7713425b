import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { ROWS_PER_PAGE } from '../../api/call';
import type { OffsetMove, ResetPreview } from '../../api/groups';
import { count, countOf, UNKNOWN, visible } from '../format';
import { Badge } from '../parts/badge';
import { Name } from '../parts/name';
import { Pager, Table, type Column } from '../parts/table';

const nameOf = ({ topic, partition }: OffsetMove): string => `${topic}-${partition}`;
const stepOf = ({ from, to }: OffsetMove): number => to - (from ?? to);

const COLUMNS: readonly Column<OffsetMove>[] = [
  {
    label: 'Partition',
    cell: (move) => (
      <span class="group-partition">
        <Name text={nameOf(move)} />
      </span>
    ),
  },
  { label: 'From', isNumber: true, cell: ({ from }) => from ?? UNKNOWN },
  { label: 'To', isNumber: true, cell: ({ to }) => to },
  { label: 'Offsets', isNumber: true, isMinor: true, cell: effectOf },
];

export function PreviewTable({ preview: { moves, leftOut } }: { readonly preview: ResetPreview }): VNode {
  const [page, setPage] = useState(1);
  const sumOf = (sign: number): number => moves.reduce((sum, move) => sum + Math.max(0, sign * stepOf(move)), 0);
  const rows = moves.slice((page - 1) * ROWS_PER_PAGE, page * ROWS_PER_PAGE);
  return (
    <>
      <p role="status">
        In {countOf(moves.length, 'partition')}, the group will read <strong>{countOf(sumOf(-1), 'offset')}</strong>{' '}
        again and skip <strong>{count(sumOf(1))}</strong>.
      </p>
      {leftOut !== null && (
        <p class="banner warn">
          <strong>This leaves out {countOf(leftOut.count, 'partition')}.</strong> {visible(leftOut.reason)}
        </p>
      )}
      <div class="card">
        <Table label="Preview" rows={rows} keyOf={nameOf} columns={COLUMNS} />
        <Pager page={page} matchCount={moves.length} setPage={setPage} />
      </div>
    </>
  );
}

function effectOf(move: OffsetMove): VNode {
  const step = stepOf(move);
  if (step === 0) return <span class="muted">{move.from === null ? 'First commit' : 'Unchanged'}</span>;
  return step > 0 ? (
    <Badge tone="warn">{count(step)} skipped</Badge>
  ) : (
    <Badge tone="info">{count(-step)} read again</Badge>
  );
}
