import type { ClusterHistory } from '../../checks/cluster-history';
import { Ownership } from '../../checks/ownership';
import type { TransactionAudit } from '../../checks/transaction-audit';
import type { Chance } from '../../world/chance';
import type { World } from '../../world/world';
import type { Client } from '../client';
import { CoordinatorLink } from '../coordinator-link';
import { EVENTS } from '../topics';
import { transact } from '../transactions/application';
import { TransactionalId, TransactionalProducer } from '../transactions/producer';
import { ClassicMember } from './classic-member';
import { ConsumerMember } from './consumer-member';
import { GROUP_ID, type Member, type Seat } from './member';
import { MemberCommits } from './member-commits';

const MIXED = [ClassicMember, ConsumerMember];

/** A group whose members come, stall, crash and leave. They commit offsets for what they own, in transactions if the seed has any. */
export class Group {
  readonly seats = ['member a', 'member b', 'member c'];
  private readonly ownership: Ownership;
  private readonly commits: MemberCommits;
  private readonly protocols: readonly (new (seat: Seat) => Member)[];
  private isCalm = false;

  constructor(
    world: World,
    private readonly history: ClusterHistory,
    chance: Chance,
    private readonly transactions: TransactionAudit | undefined,
  ) {
    this.ownership = new Ownership(world);
    this.commits = new MemberCommits(this.ownership);
    this.protocols = chance.pick([[ClassicMember], [ConsumerMember], [ConsumerMember], MIXED, MIXED, MIXED]);
  }

  /** From now on no member stalls or goes. Gives what the group has yet to settle. */
  calm() {
    this.isCalm = true;
    return this.ownership.unsettled(this.seats.length, this.history.partitionsOf(EVENTS).length);
  }

  /** Runs one member after another. */
  async occupy(client: Client) {
    const { chance, world } = client;
    const coordinator = new CoordinatorLink(client, 'group', GROUP_ID);
    const seat = { client, coordinator, ownership: this.ownership, instanceId: chance.oneIn(3) ? client.name : null };
    const work = this.transactions ? this.processorFor(client, this.transactions) : this.committerFor(client);
    while (true) {
      const member = new (chance.pick(this.protocols))(seat);
      client.note(`starts as a ${seat.instanceId ? 'static ' : ''}${member.constructor.name}`);
      if (seat.instanceId) client.count('static member');
      const endMs = world.timeline.nowMs + chance.spread(1000, 15_000);
      while (this.isCalm || world.timeline.nowMs < endMs) {
        if (client.isFinishing) return;
        await member.poll();
        if (!this.isCalm && member.owned.length > 0) await work(member);
        await (!this.isCalm && chance.oneIn(40) ? client.rest(1000, 3000) : client.rest(50, 400));
      }
      member.stop();
      const leaves = chance.oneIn(2);
      client.note(leaves ? 'leaves' : 'crashes');
      if (leaves) await member.leave();
      await client.rest(20, 2500);
    }
  }

  private committerFor(client: Client) {
    const coordinator = new CoordinatorLink(client, 'group', GROUP_ID);
    return (member: Member) => this.commits.work(client, coordinator, member);
  }

  /** Each seat has a transactional id of its own, so only the group can fence a member that has lost its partition. */
  private processorFor(client: Client, audit: TransactionAudit) {
    const id = new TransactionalId(client.name);
    const coordinator = new CoordinatorLink(client, 'group', GROUP_ID);
    let producer: TransactionalProducer | undefined;
    return async ({ owned, membership }: Member) => {
      producer ??= new TransactionalProducer(client, id, audit);
      const partitionIndex = client.chance.pick(owned);
      const input = { groupId: GROUP_ID, coordinator, topic: EVENTS, partitionIndex, membership };
      const ending = await transact(producer, 'erratic', input);
      if (ending === 'committed') client.count("member's transaction");
      if (ending === 'cut short') producer = undefined;
    };
  }
}
