import { Backoff } from '../../../base/backoff';
import { refusal, type ControllerApi, type Refusal } from '../../../controller/controller-api';
import type { IsrOutcome } from '../../../metadata/replica-control';
import type { Clock } from '../../../ports/clock';
import { ErrorCode } from '../../../protocol/error-codes';
import type { Fields, InputOf } from '../../../protocol/schema/fields';
import { alterCredentialsCall, alterQuotasCall, createAclsCall, deleteAclsCall } from './access-calls';
import {
  alterConfigsCall,
  createPartitionsCall,
  createTopicsCall,
  deleteTopicsCall,
  electLeadersCall,
  reassignPartitionsCall,
} from './admin-calls';
import {
  allocateProducerIdsCall,
  alterIsrsCall,
  confirmDeletionCall,
  prepareStopCall,
  reportReplicasCall,
} from './broker-calls';
import type { ControllerCall, Lane } from './controller-call';
import type { FollowedImage } from '../feed/followed-image';
import type { Attempt, SeatHolder } from '../seat-holder';
import { runsOf } from './topic-runs';
import { Waiters } from '../waiters';

/** Outlasts the election after a controller's crash, at the default session timeout. */
export const CONTROLLER_WAIT_MS = 10_000;
const OWN_IMAGE_WAIT_MS = 5000;
export const MAX_CALLS_PER_LANE = 10_000;
/** Keeps a call far below the limit on a request's array elements. */
const REPLICAS_PER_CALL = 5000;
const FIRST_PAUSE_MS = 10;
const LONGEST_PAUSE_MS = 500;

function notStarted(cause: string): Refusal {
  return refusal(ErrorCode.NOT_CONTROLLER, `Can't reach the controller: ${cause}. Nothing was changed.`);
}

function unknownOutcome(cause: string): Refusal {
  const message = `No answer from the controller: ${cause}. The change may or may not have been made.`;
  return refusal(ErrorCode.REQUEST_TIMED_OUT, message);
}

function slicesOf<T>(items: readonly T[]): T[][] {
  const slices: T[][] = [];
  for (let start = 0; start < items.length; start += REPLICAS_PER_CALL) {
    slices.push(items.slice(start, start + REPLICAS_PER_CALL));
  }
  return slices;
}

/** Takes each call to whoever holds the seat. It refuses them until `open`, so handlers can be wired before the join. */
export class ControllerRouter {
  readonly api: ControllerApi = {
    createTopics: (topics, validateOnly) => this.call(createTopicsCall, { topics, validateOnly }),
    deleteTopics: (topics) => this.call(deleteTopicsCall, { topics }),
    createPartitions: (growths, validateOnly) => this.call(createPartitionsCall, { growths, validateOnly }),
    alterConfigs: (resource, change, validateOnly) => this.call(alterConfigsCall, { resource, change, validateOnly }),
    electLeaders: (type, partitions) =>
      this.call(electLeadersCall, { type, partitions: partitions && runsOf(partitions) }),
    reassignPartitions: (reassignments, mayChangeReplicationFactor) =>
      this.call(reassignPartitionsCall, { reassignments: runsOf(reassignments), mayChangeReplicationFactor }),
    createAcls: (acls) => this.call(createAclsCall, { acls }),
    deleteAcls: (filters) => this.call(deleteAclsCall, { filters }),
    alterCredentials: (changes) => this.call(alterCredentialsCall, { changes }),
    alterQuotas: (changes, validateOnly) => this.call(alterQuotasCall, { changes, validateOnly }),
    prepareStop: (broker) => this.call(prepareStopCall, { broker }),
    confirmDeletion: (brokerId, topicId) => this.call(confirmDeletionCall, { brokerId, topicId }),
    allocateProducerIds: () => this.call(allocateProducerIdsCall, {}),
    alterIsrs: async (leader, all): Promise<IsrOutcome[]> =>
      (await Promise.all(slicesOf(all).map((proposals) => this.call(alterIsrsCall, { leader, proposals })))).flat(),
    reportReplicas: async (broker, all) => {
      await Promise.all(slicesOf(all).map((reports) => this.call(reportReplicasCall, { broker, reports })));
    },
  };

  private holder: SeatHolder | undefined;
  private isOpen = false;
  private readonly callCounts: Record<Lane, number> = { admin: 0, replicas: 0, chores: 0 };
  private readonly waiters: Waiters;

  constructor(
    private readonly followed: FollowedImage,
    private readonly clock: Clock,
  ) {
    this.waiters = new Waiters(clock);
  }

  get hasController(): boolean {
    return this.holder?.isReachable === true;
  }

  open(): void {
    this.isOpen = true;
  }

  routeTo(holder: SeatHolder | undefined): void {
    this.holder = holder;
    this.waiters.recheck();
  }

  close(): void {
    this.isOpen = false;
    this.waiters.close();
  }

  private async call<In extends Fields, Out extends Fields, Input extends InputOf<In>, Output>(
    call: ControllerCall<In, Out, Input, Output>,
    input: Input,
  ): Promise<Output> {
    const { lane } = call;
    if (this.callCounts[lane] >= MAX_CALLS_PER_LANE) {
      return call.refuse(notStarted(`${MAX_CALLS_PER_LANE} calls are waiting for it already`), input);
    }
    this.callCounts[lane]++;
    const attempt = await this.persist((holder) => holder.attempt(call, input), call.isRepeatable(input));
    if (attempt.fate === 'answered') await this.followed.whenAt(attempt.position, OWN_IMAGE_WAIT_MS);
    this.callCounts[lane]--;
    if (attempt.fate === 'answered') return attempt.output;
    return call.refuse((attempt.fate === 'unknown' ? unknownOutcome : notStarted)(attempt.cause), input);
  }

  /** Tries again after each pause and each change of seat, for as long as that is safe and there is time. */
  private async persist<Output>(
    attemptOn: (holder: SeatHolder) => Promise<Attempt<Output>>,
    isRepeatable: boolean,
  ): Promise<Attempt<Output>> {
    const deadlineMs = this.clock.monotonicMs() + CONTROLLER_WAIT_MS;
    const backoff = new Backoff(FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
    let worst: Attempt<Output> = { fate: 'unstarted', cause: 'no broker holds the seat' };
    while (this.isOpen) {
      const { holder } = this;
      if (holder !== undefined) {
        const attempt = await attemptOn(holder);
        if (attempt.fate === 'answered' || (attempt.fate === 'unknown' && !isRepeatable)) return attempt;
        if (worst.fate !== 'unknown') worst = attempt;
      }
      const leftMs = deadlineMs - this.clock.monotonicMs();
      if (leftMs <= 0) break;
      await this.waiters.until(() => this.holder !== holder, holder ? Math.min(backoff.nextMs(), leftMs) : leftMs);
    }
    return worst;
  }
}
