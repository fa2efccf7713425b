import { required } from '../../base/assert';
import { failuresOf, outcomesOf, successesOf } from '../../client/admin/outcomes';
import type { Admin } from '../../client/api/admin';
import type { TopicDescription } from '../../client/api/admin-topics';
import type { AnswerOf } from '../api/calls';
import { dataLossOf } from '../api/data-loss';
import type { ElectionOutcome, SeenTopic, SettingChange, TopicToCreate } from '../api/topics';
import type { ClusterWatch } from '../overview/cluster-watch';
import { Refusal } from '../server/refusal';
import { describeTopic } from './topic-lookup';
import { topicSettings } from './topic-settings';

const WAIT = { timeoutMs: 20_000 };
const MAX_FAILED_PARTITIONS_NAMED = 10;
/** Until they exist, no broker says that they are internal. */
const INTERNAL_TOPICS = ['__consumer_offsets', '__transaction_state', '__share_group_state'];

/** Each resolves once the pages show it. */
export class TopicChanges {
  constructor(
    private readonly admin: Admin,
    private readonly watch: ClusterWatch,
  ) {}

  async create({ topic, settings, ...asked }: TopicToCreate): Promise<AnswerOf<'createTopic'>> {
    if (INTERNAL_TOPICS.includes(topic)) {
      throw new Refusal('FORBIDDEN', `The brokers create ${topic} themselves, when they need it.`);
    }
    const repeated = settings.find(({ name }, index) => settings.findIndex((each) => each.name === name) < index);
    if (repeated !== undefined) throw new Refusal('INVALID_REQUEST', `${repeated.name} is given twice.`);
    const wanted = {
      topic,
      partitionCount: asked.partitionCount ?? undefined,
      replicationFactor: asked.replicationFactor ?? undefined,
      configs: Object.fromEntries(settings.map(({ name, value }) => [name, value])),
    };
    const [created] = await this.admin.createTopics([wanted], WAIT);
    await this.watch.refresh();
    const { partitionCount, replicationFactor } = required(created, 'the created topic');
    return { partitionCount, replicationFactor };
  }

  async grow({ partitionCount, ...seen }: SeenTopic & { readonly partitionCount: number }): Promise<null> {
    const { topic, isInternal } = await this.stillAsSeen(seen);
    if (isInternal) {
      const reason = 'With more partitions, they would look for groups and transactions in the wrong ones.';
      throw new Refusal('FORBIDDEN', `${topic} belongs to the brokers. ${reason}`);
    }
    await this.admin.createPartitions([{ topic, partitionCount }], WAIT);
    await this.watch.refresh();
    return null;
  }

  async changeSetting({ name, value, acceptsDataLoss, ...seen }: SettingChange): Promise<null> {
    const { topic } = await this.stillAsSeen(seen);
    const edit = value === null ? { delete: [name] } : { set: { [name]: value } };
    const changes = [{ resource: { type: 'topic', name: topic } as const, ...edit }];
    if (!acceptsDataLoss) {
      // First, so that a wrong value is called wrong rather than dangerous.
      await this.admin.alterConfigs(changes, { ...WAIT, validateOnly: true });
      const settings = await topicSettings(this.admin, this.watch.latest, topic);
      const next = value ?? settings.find((each) => each.name === name)?.defaultValue ?? null;
      const losses = dataLossOf(settings, name, next);
      if (losses.length > 0) {
        throw new Refusal('CONFLICT', `Nothing was changed, as this needs to be confirmed. ${losses.join(' ')}`);
      }
    }
    await this.admin.alterConfigs(changes, WAIT);
    await this.watch.refresh(topic);
    return null;
  }

  async delete(seen: SeenTopic): Promise<null> {
    const { topic, isInternal } = await this.stillAsSeen(seen);
    if (isInternal) {
      throw new Refusal('FORBIDDEN', `${topic} belongs to the brokers. Groups and transactions depend on it.`);
    }
    await this.admin.deleteTopics([topic], WAIT);
    await this.watch.refresh();
    return null;
  }

  async electPreferredLeaders(topic: string | null): Promise<ElectionOutcome> {
    if (topic !== null) await describeTopic(this.admin, topic, WAIT.timeoutMs);
    const partitions = topic === null ? undefined : [topic];
    const outcomes = await outcomesOf(this.admin.electLeaders('preferred', { ...WAIT, partitions }));
    await this.watch.refresh();
    const failures = new Map<string, { reason: string; count: number; partitions: string[] }>();
    for (const { item, error } of failuresOf(outcomes)) {
      const isUnavailable = error.code === 'PREFERRED_LEADER_NOT_AVAILABLE';
      const reason = isUnavailable ? 'The preferred leader is down or out of sync.' : error.message;
      const alike = failures.get(error.code) ?? { reason, count: 0, partitions: [] };
      if (alike.count++ < MAX_FAILED_PARTITIONS_NAMED) alike.partitions.push(item);
      failures.set(error.code, alike);
    }
    const elections = successesOf(outcomes);
    const movedCount = elections.filter(({ wasNeeded }) => wasNeeded).length;
    return { movedCount, unneededCount: elections.length - movedCount, failures: [...failures.values()] };
  }

  private async stillAsSeen({ topic, topicId }: SeenTopic): Promise<TopicDescription> {
    const now = await describeTopic(this.admin, topic, WAIT.timeoutMs);
    if (now.topicId === topicId) return now;
    const advice = 'Nothing was changed. Look at the new topic first.';
    throw new Refusal('CONFLICT', `${topic} was deleted and created again after this page was opened. ${advice}`);
  }
}
