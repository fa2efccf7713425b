import { outcomesOf } from '../../../client/admin/outcomes';
import type { Admin, Outcome } from '../../../client/api/admin';
import type { Reassignment } from '../../../client/api/admin-cluster';
import type { ConfigEntry, PartitionDescription, TopicDescription } from '../../../client/api/admin-topics';
import { hasCode } from '../../../client/client-error';
import type { Work } from '../../connection/connect';
import { reportFailures } from '../../shell/failures';
import type { Terminal } from '../../shell/terminal';
import type { TopicsFlags } from './flags';
import { topicSelection } from './selection';

interface PartitionReport extends PartitionDescription {
  /** Both are empty unless it is being moved. */
  readonly addingReplicas: readonly number[];
  readonly removingReplicas: readonly number[];
}

interface TopicReport extends TopicDescription {
  readonly replicationFactor: number;
  /** Those that aren't defaults. */
  readonly configs: Readonly<Record<string, string | null>>;
  readonly partitions: readonly PartitionReport[];
}

type Filter = (partition: PartitionReport, minIsr: number) => boolean;
type Configs = Readonly<Record<string, ConfigEntry>>;

/** Describing the moves needs the controller, and a cluster that has none is when this tool is needed most. */
const REASSIGNMENTS_TIMEOUT_MS = 3000;

export function listTopics(flags: TopicsFlags, terminal: Terminal): Work {
  const select = topicSelection(flags, 'list');
  return async ({ admin }) => {
    const topics = await select(admin);
    if (flags.json) terminal.printJson(topics);
    else if (topics.length === 0) terminal.print();
    else for (const { topic } of topics) terminal.print(topic);
  };
}

export function describeTopics(flags: TopicsFlags, terminal: Terminal): Work {
  const select = topicSelection(flags, 'describe');
  const filters = filtersOf(flags);
  return async ({ admin }) => {
    const names = (await select(admin)).map(({ topic }) => topic);
    const [topics, configs, moves] = await Promise.all([
      stillThere(terminal, admin.describeTopics(names)),
      stillThere(terminal, admin.describeConfigs(names.map((name) => ({ type: 'topic', name })))),
      movesOf(admin, terminal),
    ]);
    const configsOf = new Map(configs.map((each) => ['name' in each.resource && each.resource.name, each.configs]));
    const reports = topics
      .map((topic) => reportOf(topic, configsOf.get(topic.topic) ?? {}, moves, filters))
      .filter((report) => report.partitions.length > 0)
      .filter((report) => !flags.topicsWithOverrides || Object.keys(report.configs).length > 0);
    if (flags.json) {
      terminal.printJson(reports);
      return;
    }
    for (const report of reports) {
      if (filters.length === 0) terminal.print(topicLine(report));
      if (!flags.topicsWithOverrides)
        for (const partition of report.partitions) terminal.print(partitionLine(partition));
    }
  };
}

/** A topic that was deleted since the listing is no failure. */
async function stillThere<Value>(terminal: Terminal, call: Promise<Value[]>): Promise<Value[]> {
  const isGone = (outcome: Outcome<Value>): boolean =>
    !outcome.ok && outcome.error.code === 'UNKNOWN_TOPIC_OR_PARTITION';
  return reportFailures(
    terminal,
    (await outcomesOf(call)).filter((outcome) => !isGone(outcome)),
  );
}

async function movesOf(admin: Admin, terminal: Terminal): Promise<Map<string, Reassignment>> {
  try {
    const moves = await admin.listReassignments({ timeoutMs: REASSIGNMENTS_TIMEOUT_MS });
    return new Map(moves.map((move) => [`${move.topic}-${move.partition}`, move]));
  } catch (error) {
    if (!hasCode(error, 'TIMED_OUT', 'UNSUPPORTED_VERSION', 'CLUSTER_AUTHORIZATION_FAILED')) throw error;
    terminal.warn(`Reassignments aren't shown. ${error.message}`);
    return new Map();
  }
}

function replicationFactorOf({ replicas, addingReplicas }: PartitionReport): number {
  return replicas.length - addingReplicas.length;
}

/** A partition is shown if any of them holds. */
function filtersOf(flags: TopicsFlags): Filter[] {
  const filters: [boolean | undefined, Filter][] = [
    [flags.underReplicatedPartitions, (partition) => partition.isr.length < replicationFactorOf(partition)],
    [flags.underMinIsrPartitions, ({ leader, isr }, minIsr) => leader === null || isr.length < minIsr],
    [flags.atMinIsrPartitions, ({ isr }, minIsr) => isr.length === minIsr],
    [flags.unavailablePartitions, ({ leader }) => leader === null],
  ];
  return filters.filter(([isWanted]) => isWanted).map(([, filter]) => filter);
}

function reportOf(
  { partitions: described, ...listing }: TopicDescription,
  configs: Configs,
  moves: ReadonlyMap<string, Reassignment>,
  filters: readonly Filter[],
): TopicReport {
  const partitions = described.map((partition) => {
    const move = moves.get(`${partition.topic}-${partition.partition}`);
    // The move may have begun or ended between the two requests.
    const isMoving = move?.replicas.every((id) => partition.replicas.includes(id));
    const { addingReplicas = [], removingReplicas = [] } = isMoving && move ? move : {};
    return { ...partition, addingReplicas, removingReplicas };
  });
  const minIsr = Number(configs['min.insync.replicas']?.value ?? 1);
  const overrides = Object.values(configs).filter(({ source }) => source !== 'default');
  return {
    ...listing,
    replicationFactor: partitions[0] ? replicationFactorOf(partitions[0]) : 0,
    configs: Object.fromEntries(overrides.map(({ name, value }) => [name, value])),
    partitions: partitions.filter((each) => filters.length === 0 || filters.some((holds) => holds(each, minIsr))),
  };
}

function fieldsLine(fields: Readonly<Record<string, string | number | readonly (number | string)[]>>): string {
  return Object.entries(fields)
    .map(([name, value]) => `${name}: ${String(value)}`)
    .join('\t');
}

function topicLine(report: TopicReport): string {
  return fieldsLine({
    Topic: report.topic,
    TopicId: report.topicId,
    PartitionCount: report.partitionCount,
    ReplicationFactor: report.replicationFactor,
    Configs: Object.entries(report.configs).map(([name, value]) => `${name}=${String(value)}`),
  });
}

function partitionLine(report: PartitionReport): string {
  const { addingReplicas, removingReplicas } = report;
  const isMoving = addingReplicas.length + removingReplicas.length > 0;
  return `\t${fieldsLine({
    Topic: report.topic,
    Partition: report.partition,
    Leader: report.leader ?? 'none',
    Replicas: report.replicas,
    Isr: report.isr,
    ...(isMoving && { 'Adding Replicas': addingReplicas, 'Removing Replicas': removingReplicas }),
    Elr: report.elr,
    LastKnownElr: report.lastKnownElr,
  })}`;
}
