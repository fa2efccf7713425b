import type { Clock } from '../../ports/clock';
import type { Logger } from '../../ports/logger';
import type { JoinGroupResponseInput } from '../../protocol/apis/join-group';
import type { SyncGroupResponseInput } from '../../protocol/apis/sync-group';
import { ErrorCode } from '../../protocol/error-codes';
import type { GroupRecord, GroupWrite } from '../group-record';
import type { GroupSettings } from '../group-settings';
import type { Schedule } from '../runtime/state-machine';
import type { ClassicGroup } from './classic-group';
import { selectProtocol } from './protocol-selection';
import type { Member } from './roster';

const RETRY_DELAY_MS = 1000;
const MAX_GENERATION = 2 ** 31 - 1;

/** The end of a join phase, as one member is told it. Only the leader learns of the others. */
export function joinReply(group: ClassicGroup, member: Member): JoinGroupResponseInput {
  const members = member.id === group.leaderId ? [...group.members] : [];
  return {
    generationId: group.generation,
    protocolType: group.protocolType,
    protocolName: group.protocol,
    leader: group.leaderId ?? '',
    memberId: member.id,
    members: members.map((other) => ({
      memberId: other.id,
      groupInstanceId: other.instanceId,
      metadata: group.metadataOf(other),
    })),
  };
}

function rebalanceTimeoutMsOf(group: ClassicGroup): number {
  return [...group.members].reduce((longest, { profile }) => Math.max(longest, profile.rebalanceTimeoutMs), 0);
}

/** Generations wrap, and skip what means "no generation" in a commit. */
function nextGeneration(group: ClassicGroup): number {
  return (group.generation % MAX_GENERATION) + 1;
}

/** Moves groups through the phases of a rebalance, and keeps the deadlines of each phase and each member. */
export class Rebalancer {
  constructor(
    private readonly settings: GroupSettings,
    private readonly schedule: Schedule<GroupRecord>,
    private readonly host: { readonly clock: Clock; readonly logger: Logger },
  ) {}

  /** A stable group carries on, and each member gets a whole session in which to find us. */
  resume(group: ClassicGroup): void {
    for (const member of group.members) this.renewSession(group, member);
    if (group.members.size > this.settings.groupMaxSize) this.begin(group, 'the group is over group.max.size');
    // Only a group that left the consumer protocol in the middle of a change is stored without one.
    if (group.members.size > 0 && group.leaderId === null) this.begin(group, 'the group has no leader');
  }

  /** A member whose request we hold can't send heartbeats, so its session starts again when it is answered. */
  renewSession(group: ClassicGroup, member: Member): void {
    if (group.heldJoins.has(member) || group.heldSyncs.has(member)) return;
    this.expireAfter(member.profile.sessionTimeoutMs, group, member);
  }

  expireAfter(delayMs: number, group: ClassicGroup, member: Member): void {
    member.session?.cancel();
    member.session = this.schedule(delayMs, () => {
      this.host.logger.info('Removed a group member that fell silent', { group: group.id, member: member.id });
      group.remove(member, ErrorCode.UNKNOWN_MEMBER_ID);
      return this.rebalance(group, 'a member fell silent');
    });
  }

  /** Starts a rebalance unless one is waiting for joins already, and goes on if nobody is missing. */
  rebalance(group: ClassicGroup, reason: string): GroupWrite | undefined {
    this.begin(group, reason);
    return this.advance(group);
  }

  begin(group: ClassicGroup, reason: string): void {
    if (group.state === 'PreparingRebalance') return;
    this.host.logger.debug('A group is rebalancing', { group: group.id, generation: group.generation, reason });
    const wasEmpty = group.state === 'Empty';
    // The last assignments are now two generations old, and are no longer shown.
    if (group.state === 'CompletingRebalance') for (const member of group.members) member.assignment = Buffer.alloc(0);
    group.state = 'PreparingRebalance';
    group.unsynced.clear();
    this.answerSyncs(group, () => ({ errorCode: ErrorCode.REBALANCE_IN_PROGRESS }));
    const timeoutMs = rebalanceTimeoutMsOf(group);
    if (wasEmpty) this.delayFirstJoinPhase(group, this.settings.groupInitialRebalanceDelayMs, timeoutMs);
    else this.endJoinPhaseAfter(timeoutMs, group);
  }

  advance(group: ClassicGroup): GroupWrite | undefined {
    if (group.state !== 'PreparingRebalance' || group.heldJoins.size < group.members.size) return undefined;
    const isReady =
      group.initialDelay === undefined
        ? group.pendingMembers.size === 0
        : this.settings.groupInitialRebalanceDelayMs === 0;
    return isReady ? this.endJoinPhase(group) : undefined;
  }

  answerSyncs(group: ClassicGroup, replyTo: (member: Member) => SyncGroupResponseInput): void {
    for (const [member, answer] of group.heldSyncs) {
      group.heldSyncs.delete(member);
      answer(replyTo(member));
      this.renewSession(group, member);
    }
  }

  /** Members that start together should share one rebalance, so the wait goes on for as long as they keep coming. */
  private delayFirstJoinPhase(group: ClassicGroup, delayMs: number, budgetMs: number): void {
    const initialDelay = { hasNewcomer: false };
    group.initialDelay = initialDelay;
    group.setDeadline(
      this.schedule(delayMs, () => {
        const leftMs = budgetMs - delayMs;
        if (!initialDelay.hasNewcomer || leftMs <= 0) return this.endJoinPhase(group);
        this.delayFirstJoinPhase(group, Math.min(delayMs, leftMs), leftMs);
        return undefined;
      }),
    );
  }

  private endJoinPhaseAfter(delayMs: number, group: ClassicGroup): void {
    group.setDeadline(this.schedule(delayMs, () => this.endJoinPhase(group)));
  }

  private endJoinPhase(group: ClassicGroup): GroupWrite | undefined {
    group.initialDelay = undefined;
    group.setDeadline(undefined);
    // A static member that is late keeps its place until its session ends.
    this.removeLate(
      group,
      [...group.members].filter((member) => member.instanceId === null && !group.heldJoins.has(member)),
    );
    if (group.members.size === 0) return this.becomeEmpty(group);

    const previousLeader = group.members.get(group.leaderId ?? '');
    const [leader] = previousLeader && group.heldJoins.has(previousLeader) ? [previousLeader] : group.heldJoins.keys();
    if (leader === undefined) this.endJoinPhaseAfter(Math.max(rebalanceTimeoutMsOf(group), RETRY_DELAY_MS), group);
    else this.beginSyncPhase(group, leader);
    return undefined;
  }

  private beginSyncPhase(group: ClassicGroup, leader: Member): void {
    group.state = 'CompletingRebalance';
    group.generation = nextGeneration(group);
    group.leaderId = leader.id;
    group.protocol = selectProtocol([...group.members].map(({ profile }) => profile.protocols));
    for (const member of group.members) {
      group.heldJoins.get(member)?.(joinReply(group, member));
      group.heldJoins.delete(member);
      group.unsynced.add(member);
      this.renewSession(group, member);
    }
    group.setDeadline(
      this.schedule(rebalanceTimeoutMsOf(group), () => {
        if (group.unsynced.size === 0) return undefined;
        this.removeLate(group, [...group.unsynced]);
        return this.rebalance(group, 'a member never asked for its assignment');
      }),
    );
  }

  private removeLate(group: ClassicGroup, members: readonly Member[]): void {
    if (members.length === 0) return;
    const fields = { group: group.id, members: members.length, phase: group.state };
    this.host.logger.info('Removed group members that missed the deadline of a rebalance', fields);
    for (const member of members) group.remove(member, ErrorCode.UNKNOWN_MEMBER_ID);
  }

  private becomeEmpty(group: ClassicGroup): GroupWrite {
    const value = {
      protocolType: group.protocolType,
      generation: nextGeneration(group),
      protocol: null,
      leader: null,
      currentStateTimestamp: this.host.clock.nowMs(),
      members: [],
    };
    return {
      records: [{ type: 'classic-group', groupId: group.id, value }],
      afterAppend: (errorCode) => {
        if (errorCode !== ErrorCode.NONE) this.endJoinPhaseAfter(RETRY_DELAY_MS, group);
      },
    };
  }
}
