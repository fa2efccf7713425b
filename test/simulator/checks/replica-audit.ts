import type { PartitionImage } from '../../../src/metadata/cluster-image';
import { parsePartitionFolderName } from '../../../src/storage/file-names';
import { DATA_FOLDER, type Machine } from '../world/machine';
import type { World } from '../world/world';
import { describeBatch, type Batch } from './batches';
import type { ClusterHistory } from './cluster-history';
import { describeState, type PartitionHistory } from './partition-history';
import { StoredLogs } from './stored-logs';

const electableIn = ({ isr, eligible }: PartitionImage) => [...isr, ...eligible];

/**
 * Whoever could be elected must hold every committed batch, at its offset. That can stop being so in four ways, and
 * each is checked as it happens: a batch is committed, a replica is admitted, a log shrinks, or a broker returns.
 */
export class ReplicaAudit {
  private readonly logs: Map<number, StoredLogs>;
  /** Deleted before a backup was put back. A broker keeps such a log, since it removes none for want of metadata. */
  private readonly forgotten = new Map<number, readonly PartitionHistory[]>();

  constructor(
    private readonly world: World,
    private readonly history: ClusterHistory,
  ) {
    this.logs = new Map(world.machines.map((machine) => [machine.id, this.watch(machine)]));
    history.partitionAdded.listen((partition) =>
      partition.ledger.committed.listen((batch) => {
        for (const brokerId of electableIn(partition.state)) this.check(brokerId, partition, [batch]);
      }),
    );
    history.partitionChanged.listen((partition, before) => {
      const admitted = electableIn(partition.state).filter((brokerId) => !electableIn(before).includes(brokerId));
      for (const brokerId of admitted) this.check(brokerId, partition);
    });
  }

  /** How the disks differ from those of a cluster at rest. */
  differences() {
    return [
      ...this.history.partitions.flatMap((partition) => this.differencesIn(partition)),
      ...this.world.machines.flatMap((machine) => this.leftoversOn(machine)),
    ];
  }

  private watch(machine: Machine) {
    const logs = new StoredLogs(machine);
    const shrunkNames = new Set<string>();
    const checkShrunk = () => {
      for (const partition of this.history.partitions) {
        if (shrunkNames.has(partition.name)) this.check(machine.id, partition);
      }
      shrunkNames.clear();
    };
    logs.shrinking.listen((folderName) => {
      if (shrunkNames.size === 0) this.world.timeline.after(0, checkShrunk);
      shrunkNames.add(folderName);
    });
    machine.started.listen(() => this.history.partitions.forEach((partition) => this.check(machine.id, partition)));
    machine.restored.listen(() => this.forgotten.set(machine.id, this.history.deletedPartitions));
    return logs;
  }

  private check(brokerId: number, partition: PartitionHistory, batches: readonly Batch[] = partition.ledger.batches) {
    const machine = this.world.machine(brokerId);
    if (partition.isDeleted || machine.hasUntoldLoss || !electableIn(partition.state).includes(brokerId)) return;
    const log = this.logs.get(brokerId)!.of(partition);
    const lacked = batches.find((batch) => {
      const held = log?.batchInPlaceOf(batch);
      return held ? held.crc !== batch.crc : !partition.ledger.mayBeGone(batch.endOffset - 1);
    });
    if (lacked === undefined) return;
    this.world.verdict.fail(
      'in-sync and eligible replicas hold what was committed',
      `${machine.name} lacks ${describeBatch(lacked)} of ${partition.name} (${describeState(partition.state)})`,
    );
  }

  private differencesIn(partition: PartitionHistory) {
    const { leader, replicas } = partition.state;
    const leaderLog = this.logs.get(leader)?.of(partition);
    if (leaderLog === undefined) return [`${partition.name} has no leader with a log`];
    return replicas.flatMap((brokerId) => {
      const log = this.logs.get(brokerId)!.of(partition);
      const replica = `${partition.name} on ${brokerId}`;
      if (log?.endOffset !== leaderLog.endOffset) {
        return [`${replica} ends at ${log?.endOffset}, and its leader at ${leaderLog.endOffset}`];
      }
      const unmatched = leaderLog.batches.find((batch) => {
        const held = log.batchInPlaceOf(batch);
        // Each replica deletes old segments in its own time.
        if (held === undefined) return !partition.ledger.mayBeGone(batch.endOffset - 1, batch.maxTimestamp);
        return held.crc !== batch.crc || held.leaderEpoch !== batch.leaderEpoch;
      });
      return unmatched ? [`${replica} lacks its leader's copy of ${describeBatch(unmatched)}`] : [];
    });
  }

  private leftoversOn({ id, name, disk }: Machine) {
    const kept = [
      ...this.history.partitions.filter(({ state }) => state.replicas.includes(id)),
      ...(this.forgotten.get(id) ?? []).filter((partition) => this.logs.get(id)!.of(partition)),
    ];
    return disk
      .namesIn(DATA_FOLDER)
      .filter((folderName) => parsePartitionFolderName(folderName) && !kept.some((each) => each.name === folderName))
      .map((folderName) => `${name} still has ${folderName}`);
  }
}
