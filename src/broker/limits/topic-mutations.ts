import type { ClusterImage } from '../../metadata/cluster-image';
import { createPartitionsApi } from '../../protocol/apis/create-partitions';
import { createTopicsApi } from '../../protocol/apis/create-topics';
import { deleteTopicsApi } from '../../protocol/apis/delete-topics';
import { ErrorCode } from '../../protocol/error-codes';
import type { Api, RequestOf, ResponseInputOf } from '../../protocol/schema/api';
import type { Rights } from '../authorization/rights';
import type { Windows } from './windowed-rate';

const REFUSAL = {
  errorCode: ErrorCode.THROTTLING_QUOTA_EXCEEDED,
  errorMessage: 'The quota controller_mutation_rate is used up. Try again after the throttle time.',
};

/** Partitions that a client has created or deleted, and that time has not yet paid off. */
export class MutationDebt {
  private partitions = 0;
  private perSecond = 0;
  private atMs = 0;

  constructor(private readonly windows: Windows) {}

  add(partitions: number, perSecond: number, nowMs: number): void {
    this.partitions = Math.max(0, this.left(nowMs) + partitions);
    this.perSecond = perSecond;
    this.atMs = nowMs;
  }

  /** Until it is down to what all the windows allow at once. */
  excessMs(perSecond: number, nowMs: number): number {
    return Math.max(0, Math.ceil((this.left(nowMs) / perSecond) * 1000) - this.windows.count * this.windows.sizeMs);
  }

  isSpent(nowMs: number): boolean {
    return this.left(nowMs) === 0;
  }

  private left(nowMs: number): number {
    return Math.max(0, this.partitions - ((nowMs - this.atMs) * this.perSecond) / 1000);
  }
}

interface Topic {
  readonly name?: string | null;
  readonly topicId?: string;
}

interface Outcome extends Topic {
  readonly errorCode?: number;
}

/** How one API's requests and replies list their topics. */
export interface MutationApi {
  /** Older versions have no error for it, so their requests run and the client is only held up. */
  readonly firstRefusingVersion: number;
  readonly outcomesField: string;
  /** Takes out of the request each topic that `admits` refuses, given the partitions that it would add or delete. */
  sift(request: RequestOf<Api>, scene: Scene, admits: (topic: Topic, partitions: number) => boolean): void;
}

interface Scene {
  readonly image: ClusterImage;
  readonly defaultPartitions: number;
  /** A topic that will be denied passes free, or its cost would tell whether it exists. */
  readonly rights: Rights;
}

export const MUTATION_APIS: ReadonlyMap<Api, MutationApi> = new Map<Api, MutationApi>([
  [
    createTopicsApi,
    {
      firstRefusingVersion: 6,
      outcomesField: 'topics',
      sift(request: RequestOf<typeof createTopicsApi>, { image, defaultPartitions, rights }, admits) {
        if (request.validateOnly) return;
        request.topics = request.topics.filter(({ name, numPartitions, assignments }) => {
          const count = assignments.length || (numPartitions === -1 ? defaultPartitions : numPartitions);
          return !rights.mayCreateTopic(name) || admits({ name }, image.topics.has(name) ? 0 : count);
        });
      },
    },
  ],
  [
    createPartitionsApi,
    {
      firstRefusingVersion: 3,
      outcomesField: 'results',
      sift(request: RequestOf<typeof createPartitionsApi>, { image, rights }, admits) {
        if (request.validateOnly) return;
        request.topics = request.topics.filter(
          ({ name, count }) =>
            !rights.onTopic('ALTER', name) ||
            admits({ name }, count - (image.topics.get(name)?.partitions.length ?? count)),
        );
      },
    },
  ],
  [
    deleteTopicsApi,
    {
      firstRefusingVersion: 5,
      outcomesField: 'responses',
      sift(request: RequestOf<typeof deleteTopicsApi>, { image, rights }, admits) {
        const admitsDeletion = ({ name, topicId }: { name: string | null; topicId?: string }): boolean => {
          const topic = name === null ? image.topicsById.get(topicId ?? '') : image.topics.get(name);
          const known = name ?? topic?.name;
          if (known !== undefined && !rights.mayDeleteTopic(known, name === null ? 'by-id' : 'by-name')) return true;
          return admits({ name, topicId }, topic?.partitions.length ?? 0);
        };
        request.topics = request.topics.filter(admitsDeletion);
        request.topicNames = request.topicNames.filter((name) => admitsDeletion({ name }));
      },
    },
  ],
]);

/** The topics of one request: which may go ahead, and what they cost. */
export class TopicMutations {
  private readonly costs = new Map<string | undefined, number>();
  private readonly refused: Topic[] = [];

  /** `charge` adds to the client's debt, and `isInExcess` says whether that is more than its quota allows. */
  constructor(
    private readonly api: MutationApi,
    private readonly account: { charge(partitions: number): void; isInExcess(): boolean },
  ) {}

  /** A topic goes ahead, whatever its size, while the quota isn't yet exceeded. */
  sift(request: RequestOf<Api>, apiVersion: number, scene: Scene): void {
    const { api, account, costs } = this;
    api.sift(request, scene, (topic, partitions) => {
      const key = topic.name ?? topic.topicId;
      // One that is named twice must reach the handler twice, which refuses it.
      if (costs.has(key)) return true;
      if (apiVersion >= api.firstRefusingVersion && account.isInExcess()) {
        this.refused.push(topic);
        return false;
      }
      costs.set(key, Math.max(0, partitions));
      account.charge(Math.max(0, partitions));
      return true;
    });
  }

  /** Pays back for the topics that failed, and adds those that were refused. */
  finish(response: ResponseInputOf<Api>): ResponseInputOf<Api> {
    const { outcomesField } = this.api;
    const outcomes = (response[outcomesField] ?? []) as readonly Outcome[];
    for (const { name, topicId, errorCode = ErrorCode.NONE } of outcomes) {
      // After a timeout the change may still be made.
      if (errorCode === ErrorCode.NONE || errorCode === ErrorCode.REQUEST_TIMED_OUT) continue;
      const key = this.costs.has(name ?? undefined) ? (name ?? undefined) : topicId;
      this.account.charge(-(this.costs.get(key) ?? 0));
      this.costs.delete(key);
    }
    return { ...response, [outcomesField]: [...outcomes, ...this.refused.map((topic) => ({ ...topic, ...REFUSAL }))] };
  }
}
