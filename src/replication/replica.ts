import { NO_LEADER, type PartitionImage } from '../metadata/cluster-image';
import type { ReplicaReport } from '../metadata/replica-control';
import type { TopicPolicy } from '../metadata/topic-policy';
import { ErrorCode } from '../protocol/error-codes';
import type { Log, LogIdentity } from '../storage/log';
import type { Follower } from './following/follower';
import type { Leader } from './leader';
import type { LogOpener } from './log-opener';
import type { LogRemoval } from './log-removal';
import { dutyOf, isUnbrokenStay, mayReplace, type Duty, type Standing } from './replica-duty';
import type { Reporter, ReplicaReports } from './replica-reports';
import type { RoleChange, RoleQueue, StepOutcome } from './role-queue';

export interface Roles {
  startLeader(log: Log, state: PartitionImage, policy: TopicPolicy): Leader;
  /** Just after it was closed. */
  leaderEnded(leader: Leader): void;
  startFollower(log: Log, state: PartitionImage, policy: TopicPolicy, isOfThisStay: boolean): Follower;
}

export interface ReplicaParts {
  readonly brokerId: number;
  readonly roles: Roles;
  readonly queue: Pick<RoleQueue, 'add' | 'delete'>;
  readonly opener: Pick<LogOpener, 'create'>;
  readonly removal: Pick<LogRemoval, 'removeMoved' | 'setAsideDamaged'>;
  readonly reports: Pick<ReplicaReports, 'review'>;
}

interface Assignment {
  readonly state: PartitionImage;
  readonly policy: TopicPolicy;
  readonly standing: Standing;
}

/** This broker's copy of one partition. A role that the image has ended ends at once; the next waits for its turn. */
export class Replica implements RoleChange, Reporter {
  private duty: Duty = 'wait';
  private leader: Leader | undefined;
  private follower: Follower | undefined;
  /** Its log is being truncated or taken away, and until that is durable it has no role. */
  private awaitsDisk = false;
  /** Why it has no log. A folder that couldn't be taken away stays in the way until the next start. */
  private folderFault: 'not-made' | 'in-the-way' | undefined;
  /** We have seen that the log holds nothing from before this broker last became a replica. */
  private isOfThisStay = false;
  private isClosed = false;

  constructor(
    private readonly identity: LogIdentity,
    private log: Log | undefined,
    private assignment: Assignment,
    private readonly parts: ReplicaParts,
  ) {
    this.assign(assignment);
  }

  get isToLead(): boolean {
    return this.duty === 'lead';
  }

  get followedLog(): Log | undefined {
    return this.follower && this.log;
  }

  assign(assignment: Assignment): void {
    const { state, policy, standing } = assignment;
    const isSameStay = isUnbrokenStay(this.assignment.state, state, this.parts.brokerId);
    this.assignment = assignment;
    this.duty = dutyOf(state, this.parts.brokerId, standing);
    if (this.log !== undefined && this.log.config !== policy) this.log.config = policy;
    const role = this.duty === 'lead' ? this.leader : this.duty === 'follow' ? this.follower : undefined;
    if (role?.epoch !== state.leaderEpoch) {
      this.startOver(ErrorCode.NOT_LEADER_OR_FOLLOWER);
      this.isOfThisStay &&= isSameStay;
      return;
    }
    role.update(state, policy);
    if (state.offline.length > 0) this.parts.reports.review(this);
  }

  /** A request that finds the leader still waiting for its turn starts it. */
  findLeader(): Leader | ErrorCode {
    if (this.leader === undefined && this.duty === 'lead') this.step();
    return this.leader ?? (this.isOffline ? ErrorCode.KAFKA_STORAGE_ERROR : ErrorCode.NOT_LEADER_OR_FOLLOWER);
  }

  logWentOffline(log: Log): void {
    if (log === this.log) this.startOver(ErrorCode.KAFKA_STORAGE_ERROR);
  }

  step(): StepOutcome {
    if (this.awaitsDisk || this.isClosed) return 'done';
    const outcome = this.duty === 'leave' ? this.leave() : this.takeUpDuty();
    this.parts.reports.review(this);
    return outcome;
  }

  report(): ReplicaReport | undefined {
    const { log } = this;
    const { brokerId } = this.parts;
    const { state, standing } = this.assignment;
    if (this.isClosed || this.awaitsDisk || this.duty === 'leave' || standing === 'absent') return undefined;
    const { topicId, partition } = this.identity;
    const subject = { topicId, partition, leaderEpoch: state.leaderEpoch };
    const isShownOffline = state.offline.includes(brokerId);
    // A sole replica whose log can't be made has nobody to hand over to, and serves the moment that it can.
    if (this.folderFault === 'not-made' && state.replicas.length === 1) return undefined;
    if (this.isOffline) return isShownOffline ? undefined : { ...subject, logEnd: null };
    const isCandidate = state.leader === NO_LEADER && state.lastEligible.includes(brokerId);
    if (log === undefined || log.whenSettled() !== undefined || !(isShownOffline || isCandidate)) return undefined;
    return { ...subject, logEnd: { lastBatchEpoch: log.lastBatchEpoch, offset: log.logEndOffset } };
  }

  close(errorCode: ErrorCode): void {
    this.isClosed = true;
    this.duty = 'wait';
    this.endRole(errorCode);
    this.parts.queue.delete(this);
  }

  private get isOffline(): boolean {
    return this.log?.isOffline ?? this.folderFault !== undefined;
  }

  private startOver(errorCode: ErrorCode): void {
    this.endRole(errorCode);
    this.parts.queue.add(this);
  }

  private endRole(errorCode: ErrorCode): void {
    const { leader, follower } = this;
    this.leader = undefined;
    this.follower = undefined;
    if (follower !== undefined) this.isOfThisStay = follower.isOfThisStay;
    follower?.close();
    if (leader === undefined) return;
    leader.close(errorCode);
    this.parts.roles.leaderEnded(leader);
  }

  private takeUpDuty(): StepOutcome {
    const { brokerId, opener, removal } = this.parts;
    const { state, policy } = this.assignment;
    if (this.folderFault === 'in-the-way') return 'done';
    if (this.log === undefined) {
      this.log = opener.create(this.identity, policy);
      this.folderFault = this.log === undefined ? 'not-made' : undefined;
      if (this.log === undefined) return 'refused-by-disk';
      this.startRole(this.log);
      return 'done-on-disk';
    }
    if (this.log.isDamaged && mayReplace(state, brokerId)) return this.giveUpLog(removal.setAsideDamaged(this.log));
    if (this.log.isOffline) return 'done';
    const truncation = this.log.whenSettled();
    if (truncation === undefined) this.startRole(this.log);
    else this.stepAfter(truncation);
    return 'done';
  }

  private startRole(log: Log): void {
    const { roles } = this.parts;
    const { state, policy } = this.assignment;
    if (this.duty === 'lead') this.leader ??= roles.startLeader(log, state, policy);
    else if (this.duty === 'follow') this.follower ??= roles.startFollower(log, state, policy, this.isOfThisStay);
    // Starting may have touched the disk, before there was a role to end.
    if (log.isOffline) this.endRole(ErrorCode.KAFKA_STORAGE_ERROR);
  }

  private leave(): StepOutcome {
    return this.log === undefined ? 'done' : this.giveUpLog(this.parts.removal.removeMoved(this.log));
  }

  /** The next log may go to another data folder, and a power cut mustn't leave the partition in two. */
  private giveUpLog(removal: Promise<boolean>): StepOutcome {
    this.log = undefined;
    this.stepAfter(
      removal.then((isGone) => {
        if (!isGone) this.folderFault = 'in-the-way';
      }),
    );
    return 'done-on-disk';
  }

  private stepAfter(work: Promise<void>): void {
    this.awaitsDisk = true;
    void work.then(() => {
      this.awaitsDisk = false;
      if (!this.isClosed) this.parts.queue.add(this);
    });
  }
}
