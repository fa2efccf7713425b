import type { VNode } from 'preact';
import type { BrokerShare, PartitionList, Replica } from '../../api/topics';
import { bytes, count, visible } from '../format';
import { Badge } from '../parts/badge';
import { Card } from '../parts/card';
import { paths } from '../paths';

/** Each has a sign and an outline of its own, so colour only repeats them. */
const LOOKS = {
  leader: { sign: 'L', label: 'Leader' },
  'in-sync': { sign: '✓', label: 'In sync' },
  'out-of-sync': { sign: '!', label: 'Out of sync' },
  offline: { sign: '×', label: 'Offline' },
  adding: { sign: '+', label: 'Being added' },
  removing: { sign: '−', label: 'Being removed' },
} as const;

/** So many columns fit a wide window with room to spare. */
const FEW_PARTITIONS = 24;

type Look = keyof typeof LOOKS;

/** A move hides a replica's role only where that says less: a new one starts out of sync, and a leaver is in sync. */
function lookOf({ role, move }: Replica): Look {
  if (move === 'adding' && role === 'out-of-sync') return move;
  return move === 'removing' && role === 'in-sync' ? move : role;
}

function wordsFor({ role, move }: Replica): string {
  return `${LOOKS[role].label}${move === null ? '' : `, ${LOOKS[move].label.toLowerCase()}`}`;
}

export function ReplicaMark({
  replica,
  showsBroker,
}: {
  readonly replica: Replica;
  readonly showsBroker?: boolean;
}): VNode {
  const { brokerId, move, sizeBytes } = replica;
  const look = lookOf(replica);
  const words = `${showsBroker ? `Broker ${brokerId}: ` : ''}${wordsFor(replica)}`;
  return (
    <span
      class={`replica ${look}`}
      role="img"
      aria-label={words}
      title={sizeBytes === null ? words : `${words}, ${bytes(sizeBytes)}`}
    >
      {showsBroker && `${brokerId} `}
      {LOOKS[look].sign}
      {move !== null && move !== look && LOOKS[move].sign}
    </span>
  );
}

/** Brokers down the side, and the page's partitions across. */
export function PlacementPicture({ list }: { readonly list: PartitionList }): VNode {
  const { rows, brokers, brokerCount, totalCount } = list;
  const note = [
    rows.length < totalCount && `${count(rows.length)} of ${count(totalCount)} partitions, as in the table below.`,
    brokers.length < brokerCount && `${count(brokers.length)} of ${count(brokerCount)} brokers.`,
  ];
  const legend = Object.entries(LOOKS).map(([look, { sign, label }]) => (
    <span key={look} class="legend-item" aria-hidden="true">
      <span class={`replica ${look}`}>{sign}</span> {label}
    </span>
  ));
  // Numbers wider than a mark would push the columns apart.
  const isUpright = rows.length > FEW_PARTITIONS && rows.some(({ partition }) => partition >= 100);
  return (
    <Card title="Placement" note={note.filter(Boolean).join(' ')} actions={legend}>
      <div class="placement" tabIndex={0} role="group" aria-label="Replicas by broker and partition">
        <table aria-label="Placement" class={rows.length <= FEW_PARTITIONS ? 'roomy' : ''}>
          <thead>
            <tr>
              <th scope="col">Partition</th>
              {rows.map(({ partition }) => (
                <th key={partition} scope="col">
                  <span class={isUpright ? 'upright' : ''}>{partition}</span>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {brokers.map((broker) => (
              <tr key={broker.id} class={broker.state}>
                <BrokerHeading {...broker} />
                {rows.map(({ partition, replicas }) => {
                  const replica = replicas.find(({ brokerId }) => brokerId === broker.id);
                  return <td key={partition}>{replica && <ReplicaMark replica={replica} />}</td>;
                })}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Card>
  );
}

function BrokerHeading({ id, state, rack, leaderCount, replicaCount }: BrokerShare): VNode {
  return (
    <th scope="row">
      <a href={paths.broker(id)}>Broker {id}</a>{' '}
      {state !== 'up' && <Badge tone="bad">{state === 'down' ? 'Down' : 'Silent'}</Badge>}
      <small class="muted">
        Leads {count(leaderCount)}, holds {count(replicaCount)}
        {rack !== null && ` · ${visible(rack)}`}
      </small>
    </th>
  );
}
