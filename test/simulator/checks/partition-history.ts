import type { Uuid } from '../../../src/base/uuid';
import { NO_LEADER, type PartitionImage, type TopicImage } from '../../../src/metadata/cluster-image';
import type { World } from '../world/world';
import { describeBatch, type Batch } from './batches';
import { Ledger } from './ledger';
import { Lineage, placeOf } from './lineage';

const LISTS = ['replicas', 'isr', 'eligible', 'lastEligible', 'offline', 'adding', 'removing'] as const;

export function describeState(state: PartitionImage) {
  const lists = LISTS.filter((list) => state[list].length > 0).map((list) => `${list} [${state[list].join()}]`);
  return `leader ${state.leader}, epochs ${state.leaderEpoch}/${state.partitionEpoch}, ${lists.join(', ')}`;
}

function electionKind(leader: number, { isr, eligible, lastEligible }: PartitionImage) {
  if (isr.includes(leader)) return 'election from the ISR';
  if (eligible.includes(leader)) return 'election of an eligible replica';
  return lastEligible.includes(leader) ? 'election by log end' : 'election of an outsider';
}

/** One partition of one topic id: its states in the store, and what it has committed. */
export class PartitionHistory {
  /** Also the name of its folder. */
  readonly name: string;
  readonly topic: string;
  readonly topicId: Uuid;
  readonly ledger: Ledger;
  /** False with unclean elections, which may drop committed records. Then nothing goes in the ledger. */
  readonly keepsCommits: boolean;
  /** Only a compacted partition has one. */
  readonly lineage: Lineage | undefined;
  /** As the store has it now. */
  state: PartitionImage;
  isDeleted = false;
  private readonly leadersByEpoch = new Map<number, number>();
  /** By leader epoch and offset. */
  private readonly written = new Map<number, Batch>();

  constructor(
    topic: TopicImage,
    readonly index: number,
    private readonly world: World,
  ) {
    this.name = `${topic.name}-${index}`;
    this.topic = topic.name;
    this.topicId = topic.id;
    this.keepsCommits = topic.configs.get('unclean.leader.election.enable') !== 'true';
    this.lineage = topic.configs.get('cleanup.policy')?.includes('compact') ? new Lineage() : undefined;
    this.state = topic.partitions[index]!;
    this.ledger = new Ledger(this.name, Number(topic.configs.get('retention.ms') ?? Infinity), world);
    this.leadersByEpoch.set(this.state.leaderEpoch, this.state.leader);
  }

  get isWhole() {
    const { leader, replicas, isr, adding, removing } = this.state;
    return isr.includes(leader) && isr.length === replicas.length && adding.length + removing.length === 0;
  }

  change(next: PartitionImage) {
    const { state } = this;
    if (next.leaderEpoch < state.leaderEpoch || next.partitionEpoch <= state.partitionEpoch) {
      const detail = `${this.name} went from (${describeState(state)}) to (${describeState(next)})`;
      this.world.verdict.fail('epochs never go back', detail);
    }
    if (!this.leadersByEpoch.has(next.leaderEpoch)) this.leadersByEpoch.set(next.leaderEpoch, next.leader);
    this.sawLeader(next.leader, next.leaderEpoch, 'the store');
    if (next.leader !== state.leader && next.leader !== NO_LEADER)
      this.world.trace.count(electionKind(next.leader, state));
    this.state = next;
  }

  /** Whoever names a leader, or acts as one, must agree with what the store first said of that epoch. */
  sawLeader(brokerId: number, leaderEpoch: number, witness: string) {
    const elected = this.leadersByEpoch.get(leaderEpoch);
    if (elected === brokerId) return;
    const detail = `${witness} has ${brokerId} leading ${this.name} in epoch ${leaderEpoch}, for which the store had ${elected ?? 'nobody'}`;
    this.world.verdict.fail('one leader per epoch', detail);
  }

  /** A batch of one epoch is the same on every disk, committed or not, but for the records that were cleaned. */
  sawOnDisk(batch: Batch, previous: Batch | undefined, hostName: string) {
    const place = placeOf(batch.leaderEpoch, batch.baseOffset);
    const first = batch.isFiller ? this.lineage?.originalOf(batch)?.batch : this.written.get(place);
    if (first === undefined && batch.isFiller) {
      const detail = `${hostName} has filled in ${describeBatch(batch)} of ${this.name}, which no leader of epoch ${batch.leaderEpoch} wrote`;
      this.world.verdict.fail('one leader per epoch', detail);
    } else if (first === undefined) {
      this.written.set(place, batch);
      this.lineage?.add(batch, previous, this.world.timeline.nowMs);
    } else if (this.lineage ? !batch.isRemainderOf(first) : batch.crc !== first.crc) {
      const detail = `${hostName} holds a second batch of epoch ${batch.leaderEpoch} at offset ${batch.baseOffset} of ${this.name}`;
      this.world.verdict.fail('one leader per epoch', detail);
    }
  }
}
