import type { VNode } from 'preact';
import type { BrokerDetails, LogDirRow } from '../../api/overview';
import { bytes, count, countOf } from '../format';
import { Badge } from '../parts/badge';
import { Card } from '../parts/card';
import { Name } from '../parts/name';
import { Empty } from '../parts/states';
import { Table } from '../parts/table';
import { paths } from '../paths';
import { DiskUse } from './broker-state';

const AILMENTS = {
  offline: { tone: 'bad', label: 'Offline' },
  'under-min-isr': { tone: 'bad', label: 'Below min ISR' },
  'under-replicated': { tone: 'warn', label: 'Under-replicated' },
} as const;

export function AilingPartitions({ broker: { id, ailing, ailingCount } }: { readonly broker: BrokerDetails }): VNode {
  const note =
    ailingCount > ailing.length
      ? `The worst ${count(ailing.length)} of ${count(ailingCount)}`
      : countOf(ailingCount, 'partition');
  return (
    <Card title="Partitions in trouble" note={note}>
      <div class="ailing-partitions">
        <Table
          label="Partitions in trouble"
          rows={ailing}
          keyOf={({ topic, partition }) => `${topic}-${partition}`}
          columns={[
            {
              label: 'Partition',
              cell: ({ topic, partition }) => (
                <a href={paths.topic(topic, 'partitions', { q: partition })}>
                  <Name text={`${topic}-${partition}`} />
                </a>
              ),
            },
            {
              label: 'State',
              cell: ({ ailment }) => <Badge tone={AILMENTS[ailment].tone}>{AILMENTS[ailment].label}</Badge>,
            },
            {
              label: 'This replica',
              cell: ({ leader, isr }) => {
                if (leader === null) return 'Not serving';
                return leader === id ? 'Leader' : isr.includes(id) ? 'In sync' : 'Out of sync';
              },
            },
            { label: 'Leader', isMinor: true, cell: ({ leader }) => leader ?? 'none' },
            { label: 'Replicas', isMinor: true, cell: ({ replicas }) => replicas.join(', ') },
            { label: 'ISR', isMinor: true, cell: ({ isr }) => isr.join(', ') || 'none' },
          ]}
        />
      </div>
    </Card>
  );
}

export function LogDirs({ logDirs }: { readonly logDirs: readonly LogDirRow[] }): VNode {
  return (
    <Card title="Log folders">
      <Table
        label="Log folders"
        rows={logDirs}
        keyOf={({ path }) => path}
        columns={[
          {
            label: 'Folder',
            cell: ({ path, isOnline }) => (
              <>
                <Name text={path} /> {!isOnline && <Badge tone="bad">Offline</Badge>}
              </>
            ),
          },
          {
            label: 'Replicas',
            isNumber: true,
            isMinor: true,
            cell: (row) => count(row.isOnline ? row.replicaCount : null),
          },
          { label: 'Size', isNumber: true, cell: (row) => bytes(row.isOnline ? row.sizeBytes : null) },
          { label: 'Free', isNumber: true, isMinor: true, cell: (row) => bytes(row.usableBytes) },
          {
            label: 'Disk',
            isNumber: true,
            hint: 'How full its volume is',
            cell: (row) => <DiskUse share={row.fullness} />,
          },
        ]}
      />
    </Card>
  );
}

export function LargestTopics({ largest }: Pick<BrokerDetails, 'largest'>): VNode {
  return (
    <Card title="Largest topics here">
      {largest.length === 0 ? (
        <Empty title="It holds no records" />
      ) : (
        <Table
          label="Largest topics here"
          rows={largest}
          keyOf={({ topic }) => topic}
          columns={[
            {
              label: 'Topic',
              cell: ({ topic }) => (
                <a href={paths.topic(topic, 'partitions')}>
                  <Name text={topic} />
                </a>
              ),
            },
            { label: 'Replicas', isNumber: true, cell: (row) => count(row.replicaCount) },
            { label: 'Size', isNumber: true, cell: (row) => bytes(row.sizeBytes) },
          ]}
        />
      )}
    </Card>
  );
}
