import { outcomesOf } from '../../../client/admin/outcomes';
import type { Work } from '../../connection/connect';
import { reportFailures, reportingFailures } from '../../shell/failures';
import { keyValueEntries, needed } from '../../shell/options';
import type { Terminal } from '../../shell/terminal';
import type { TopicsFlags } from './flags';
import { topicSelection } from './selection';

export function createTopic(flags: TopicsFlags, terminal: Terminal): Work {
  const { partitions: partitionCount, replicationFactor, replicaAssignment } = flags;
  const topic = needed(flags.topic, '--topic', '--create');
  if (replicaAssignment !== undefined && (partitionCount ?? replicationFactor) !== undefined) {
    throw new Error('--replica-assignment sets --partitions and --replication-factor. Give it or them.');
  }
  const entries = keyValueEntries('--config', flags.config, 'retention.ms=86400000');
  const configs = Object.fromEntries(entries.map(({ name, value }) => [name, value.trim()]));
  return async ({ admin }) => {
    const outcomes = await outcomesOf(
      admin.createTopics([{ topic, partitionCount, replicationFactor, replicaAssignment, configs }]),
    );
    const created = reportFailures(
      terminal,
      outcomes.filter((outcome) => outcome.ok || !flags.ifNotExists || outcome.error.code !== 'TOPIC_ALREADY_EXISTS'),
    );
    if (flags.json) terminal.printJson(created);
    else if (created.length > 0) terminal.print(`Created topic ${topic}.`);
  };
}

export function growTopics(flags: TopicsFlags, terminal: Terminal): Work {
  needed(flags.topic, '--topic', '--alter');
  const partitionCount = needed(flags.partitions, '--partitions', '--alter');
  const assignment = flags.replicaAssignment;
  if (assignment !== undefined && assignment.length !== partitionCount) {
    throw new Error(
      `--replica-assignment must list all ${partitionCount} partitions, the present ones too, but has ${assignment.length}.`,
    );
  }
  const select = topicSelection(flags, 'change');
  return async ({ admin }) => {
    const growths = (await select(admin)).map((listing) => ({
      topic: listing.topic,
      partitionCount,
      replicaAssignment: assignment?.slice(listing.partitionCount),
    }));
    const grown = await reportingFailures(terminal, admin.createPartitions(growths));
    if (grown.length > 0) {
      terminal.warn(
        "With more partitions, keys move to other partitions. A key's new records can be read before its old ones, which breaks their order.",
      );
    }
    if (flags.json) terminal.printJson(grown);
  };
}

export function deleteTopics(flags: TopicsFlags, terminal: Terminal): Work {
  needed(flags.topic, '--topic', '--delete');
  const select = topicSelection(flags, 'change');
  return async ({ admin }) => {
    const names = (await select(admin)).map(({ topic }) => topic);
    const deleted = await reportingFailures(terminal, admin.deleteTopics(names));
    if (flags.json) terminal.printJson(deleted);
  };
}
