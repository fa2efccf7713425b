import type { VNode } from 'preact';
import type { Move, Moves } from '../../api/topics';
import { bytes, count, countOf } from '../format';
import { Badge } from '../parts/badge';
import { Card } from '../parts/card';
import { Name } from '../parts/name';
import { Table } from '../parts/table';
import { paths } from '../paths';

/** Nothing, while no partition moves. */
export function Reassignments({ moves }: { readonly moves: Moves }): VNode | null {
  if (moves.count === 0) return null;
  const note = [
    `${countOf(moves.count, 'partition is', 'partitions are')} moving.`,
    moves.totalBytes > 0 && `${bytes(moves.copiedBytes)} of ${bytes(moves.totalBytes)} copied.`,
    moves.unmeasuredCount > 0 && `The progress of ${count(moves.unmeasuredCount)} isn't known.`,
    moves.count > moves.rows.length && `These are the first ${moves.rows.length}.`,
  ];
  return (
    <Card title="Reassignments" note={note.filter(Boolean).join(' ')}>
      <div class="reassignments">
        <Table
          label="Moving partitions"
          rows={moves.rows}
          keyOf={({ topic, partition }) => `${topic}-${partition}`}
          columns={[
            {
              label: 'Partition',
              cell: ({ topic, partition }) => (
                <a class="topic-name" href={paths.topic(topic, 'partitions', { q: partition })}>
                  <Name text={`${topic}-${partition}`} />
                </a>
              ),
            },
            { label: 'From brokers', isMinor: true, cell: ({ from }) => from.join(', ') },
            { label: 'To brokers', cell: ({ to }) => to.join(', ') },
            { label: 'Copied', cell: (move) => <Progress {...move} /> },
          ]}
        />
      </div>
    </Card>
  );
}

function Progress({ topic, partition, progress, waitsFor }: Move): VNode {
  if (waitsFor.length > 0) return <Badge tone="warn">Waits for broker {waitsFor.join(', ')}</Badge>;
  if (progress === null) return <span class="muted">Not known</span>;
  const { copiedBytes, totalBytes } = progress;
  if (totalBytes === 0) return <span class="muted">Nothing to copy</span>;
  return (
    <span class="move-progress">
      <progress aria-label={`Copy of ${topic}-${partition}`} value={copiedBytes} max={totalBytes} />
      <span>{Math.floor((100 * copiedBytes) / totalBytes)}%</span>
      <span class="muted minor">
        {bytes(copiedBytes)} of {bytes(totalBytes)}
      </span>
    </span>
  );
}
