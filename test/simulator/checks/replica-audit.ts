import type { PartitionImage } from '../../../src/metadata/cluster-image';
import { parsePartitionFolderName } from '../../../src/storage/file-names';
import { DATA_FOLDER, type Machine } from '../world/machine';
import type { World } from '../world/world';
import { describeBatch, type Batch } from './batches';
import type { ClusterHistory } from './cluster-history';
import { brokenTransactionIn, droppedTombstonesIn, garbageIn, wrongValueIn } from './compaction';
import { describeState, type PartitionHistory } from './partition-history';
import { StoredLogs, type StoredLog } from './stored-logs';

const electableIn = ({ isr, eligible }: PartitionImage) => [...isr, ...eligible];
const undeleted = ({ ledger }: PartitionHistory, log: readonly Batch[]) =>
  log.filter(({ baseOffset }) => baseOffset >= ledger.deletableBelow);

/**
 * Whoever could be elected must hold every committed batch, at its offset. That can stop being so in four ways, and
 * each is checked as it happens: a batch is committed, a replica is admitted, a log shrinks, or a broker returns.
 * In a compacted partition it must hold a log that had them all, and has lost only what compaction may take.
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
        for (const brokerId of electableIn(partition.state)) this.check(brokerId, partition, batch);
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

  /** The leader's log, with all that compaction has taken from it. */
  wholeLogOf(partition: PartitionHistory) {
    const log = this.logs.get(partition.state.leader)?.of(partition);
    return partition.lineage?.upTo(log?.lastBatch) ?? log?.batches ?? [];
  }

  /** What the cleaners still have to do in a compacted partition. */
  garbageIn(partition: PartitionHistory) {
    return partition.state.replicas.flatMap((brokerId) => {
      const kept = this.logs.get(brokerId)!.of(partition)?.batches ?? [];
      const garbage = garbageIn(undeleted(partition, this.wholeLogOf(partition)), undeleted(partition, kept));
      return garbage ? [`${partition.name} on ${brokerId} still has ${garbage}`] : [];
    });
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
    // A batch must be seen before a cleaner gets to it.
    logs.growing.listen((folderName) => {
      const compacted = this.history.partitions.find(({ name, lineage }) => lineage && name === folderName);
      if (compacted) this.world.timeline.after(0, () => logs.of(compacted)?.readNews());
    });
    machine.started.listen(() => this.history.partitions.forEach((partition) => this.check(machine.id, partition)));
    machine.restored.listen(() => this.forgotten.set(machine.id, this.history.deletedPartitions));
    return logs;
  }

  /** For one batch that has just been committed, or else for all. */
  private check(brokerId: number, partition: PartitionHistory, news?: Batch) {
    const machine = this.world.machine(brokerId);
    if (partition.isDeleted || machine.hasUntoldLoss || !electableIn(partition.state).includes(brokerId)) return;
    const log = this.logs.get(brokerId)!.of(partition);
    // Some records may be in that file alone. However the swap ends, also at the next start, this is called again.
    if (log?.hasSwapFile) return;
    const whole = partition.lineage?.upTo(log?.lastBatch, news?.baseOffset);
    const originals = whole && new Map(whole.map((batch) => [batch.baseOffset, batch]));
    const lacked = (news ? [news] : partition.ledger.batches).find((batch) => {
      const held = originals ? originals.get(batch.baseOffset) : log?.batchInPlaceOf(batch);
      return held ? held.crc !== batch.crc : !partition.ledger.mayBeGone(batch.endOffset - 1);
    });
    if (lacked) {
      this.world.verdict.fail(
        'in-sync and eligible replicas hold what was committed',
        `${machine.name} lacks ${describeBatch(lacked)} of ${partition.name} (${describeState(partition.state)})`,
      );
    }
    if (whole && log && !news) this.checkCleaning(`${partition.name} on ${brokerId}`, partition, log);
  }

  private checkCleaning(replica: string, partition: PartitionHistory, { batches, lastBatch }: StoredLog) {
    const { verdict, timeline, plan, largestSkewMs } = this.world;
    const lineage = partition.lineage!;
    const whole = undeleted(partition, lineage.upTo(lastBatch));
    const wrongValue = wrongValueIn(whole, batches);
    if (wrongValue) verdict.fail('every replica has the latest value of each key', `${replica} ${wrongValue}`);
    const broken = brokenTransactionIn(whole, batches);
    if (broken) verdict.fail('markers outlive their records', `${replica} ${broken}`);
    // One broker's clock may set the time for a tombstone to go, and another's find it passed.
    const latestDroppableMs = timeline.nowMs + 2 * largestSkewMs - plan.deleteRetentionMs;
    const early = droppedTombstonesIn(whole, batches).find(
      (batch) => lineage.originalOf(batch)!.writtenAtMs > latestDroppableMs,
    );
    if (early) verdict.fail('tombstones stay for their time', `${replica} has dropped one of ${describeBatch(early)}`);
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
      if (log.hasSwapFile) return [`${replica} is being compacted`];
      if (partition.lineage) {
        this.checkCleaning(replica, partition, log);
        const isSameLog = log.lastBatch?.leaderEpoch === leaderLog.lastBatch?.leaderEpoch;
        return isSameLog ? [] : [`${replica} ends in another epoch than its leader`];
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
