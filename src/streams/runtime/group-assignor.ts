import type { TopicPartition } from '../../client/api/common';
import { isObject } from '../../client/arguments';
import type { Applicant, OwnAssignor, Share } from '../../client/consumer/group/own-assignor';
import { byTopic, nameOf } from '../../client/partitions';
import type { Logger } from '../../ports/logger';
import { StreamsError } from '../streams-error';
import { topicName } from '../topology/graph';
import { taskCountOf } from '../topology/partition-counts';
import type { BuiltTopology } from '../topology/topology';
import type { Settings } from './settings';
import { assignTasks, type TaskGroup } from './task-assignment';

/** Of the JSON that members and their leader exchange. Fields may be added without a new one. */
const VERSION = 1;

export const taskIdOf = (subTopologyId: number, partition: number): string => `${subTopologyId}_${partition}`;

function encode(fields: object): Buffer {
  return Buffer.from(JSON.stringify({ version: VERSION, ...fields }));
}

/** Empty if it can't be read: one odd member mustn't stop the group. */
function decode(userData: Buffer | undefined): Record<string, unknown> {
  try {
    const fields: unknown = JSON.parse(String(userData));
    return isObject(fields) ? fields : {};
  } catch {
    return {};
  }
}

const listIn = (field: unknown): unknown[] => (Array.isArray(field) ? field : []);

/** Shares whole tasks out among a consumer group's members, and tells each where all the others are. */
export class GroupAssignor implements OwnAssignor {
  readonly name = 'millrace-streams';
  /** The `applicationServer` of each task's instance, as of the last rebalance. A task on the move is left out. */
  servers: ReadonlyMap<string, string | null> = new Map();
  /** The inputs that the leader didn't find. Nobody has the tasks that read them. */
  missingTopics: readonly string[] = [];

  constructor(
    private readonly topology: BuiltTopology,
    private readonly settings: Settings,
    private readonly tasksOnDisk: () => string[],
    private readonly logger: Logger,
  ) {}

  describeSelf(): Buffer {
    return encode({ server: this.settings.options.applicationServer ?? null, onDisk: this.tasksOnDisk() });
  }

  assign(
    applicants: readonly Applicant[],
    partitionCounts: ReadonlyMap<string, number>,
    partitionOwners: ReadonlyMap<string, { readonly memberId: string | undefined }>,
  ): Map<string, Share> {
    const { applicationId } = this.settings;
    const members = applicants.map(({ memberId: id, topics, userData }) => {
      const { server, onDisk } = decode(userData);
      return { id, topics, server, onDisk: new Set(listIn(onDisk).map(String)), tasks: [] as string[] };
    });
    const partitionsOf = new Map<string, TopicPartition[]>();
    const missingTopics: string[] = [];
    const groups = this.topology.subTopologies.map((subTopology): TaskGroup => {
      const topics = subTopology.sourceTopics.map((topic) => topicName(topic, applicationId));
      const missing = topics.filter((topic) => !partitionCounts.has(topic));
      missingTopics.push(...missing);
      // A join that ran without one of its sides would pass over the other's records for good.
      const taskIds = Array.from(
        { length: missing.length > 0 ? 0 : taskCountOf(subTopology, applicationId, partitionCounts) },
        (_, partition) => {
          const id = taskIdOf(subTopology.id, partition);
          const present = topics.filter((topic) => partition < (partitionCounts.get(topic) ?? 0));
          partitionsOf.set(
            id,
            present.map((topic) => ({ topic, partition })),
          );
          return id;
        },
      );
      return { taskIds, instances: members.filter((member) => topics.every((topic) => member.topics.includes(topic))) };
    });
    const owners = new Map<string, string | undefined>();
    for (const [task, partitions] of partitionsOf) {
      const claims = new Set(
        partitions.flatMap((partition) => partitionOwners.get(nameOf(partition)) ?? []).map((each) => each.memberId),
      );
      if (claims.size > 0) owners.set(task, claims.size === 1 ? [...claims][0] : undefined);
    }
    for (const [task, target] of assignTasks(groups, owners)) {
      // A task that moves goes to nobody in this round. Its owner commits it, gives it up and starts another.
      if (!owners.has(task) || owners.get(task) === target) members.find(({ id }) => id === target)?.tasks.push(task);
    }
    const userData = encode({ instances: members.map(({ server, tasks }) => ({ server, tasks })), missingTopics });
    return new Map(
      members.map(({ id, tasks }) => {
        const listed = byTopic(
          tasks.flatMap((task) => partitionsOf.get(task) ?? []),
          ({ partition }) => partition,
        );
        return [id, { assigned: listed.map(({ name, partitions }) => ({ topic: name, partitions })), userData }];
      }),
    );
  }

  received(userData: Buffer | undefined): void {
    const { version = VERSION, instances, missingTopics } = decode(userData);
    if (version !== VERSION) {
      throw new StreamsError('NEWER_FORMAT', "The group's leader runs a newer Millrace. Upgrade this instance.");
    }
    this.missingTopics = listIn(missingTopics).map(String);
    if (this.missingTopics.length > 0) {
      this.logger.warn("Some tasks wait for topics that don't exist", { topics: this.missingTopics.join(', ') });
    }
    this.servers = new Map(
      listIn(instances)
        .filter(isObject)
        .flatMap(({ server, tasks }) =>
          listIn(tasks).map((task) => [String(task), typeof server === 'string' ? server : null] as const),
        ),
    );
  }
}
