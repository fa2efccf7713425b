import type { Command } from 'commander';
import { MillraceError } from '../../base/millrace-error';
import type { MigrationReport } from '../../broker/metadata-migration';
import { readSettingsOnNode, zooKeeperStoreOf } from '../../entry/settings-on-node';
import { stderrLogger, STDOUT, writeLine } from '../../platform/logger';
import { nodeHost } from '../../platform/node-host';
import { brokerEntries, overrideOption, type BrokerFlags } from './broker-flags';

const EXAMPLES = `
Examples:
  millrace migrate-metadata --zookeeper zk1:2181/millrace
      Move the metadata of the broker in ./millrace-data.
  millrace migrate-metadata config/server.properties --zookeeper zk1:2181,zk2:2181,zk3:2181/millrace
      Take the data folders, and any ZooKeeper login, from the broker's settings.

Stop the broker first. If the command is interrupted, run it again.`;

interface MigrationFlags extends BrokerFlags {
  readonly zookeeper?: string;
}

export function define(command: Command): void {
  command
    .argument('[server.properties]', "the broker's settings")
    .option('--zookeeper <host:port/chroot>', 'an empty chroot; by default, that of zookeeper.connect')
    .addOption(overrideOption('a setting that wins over the file and the KAFKA_* variables'))
    .addHelpText('after', EXAMPLES)
    .action(migrate);
}

async function migrate(file: string | undefined, flags: MigrationFlags): Promise<void> {
  const { zookeeper } = flags;
  const logger = stderrLogger('warn');
  const entries = brokerEntries(file, flags, logger);
  if (zookeeper !== undefined) entries.push({ name: 'zookeeper.connect', value: zookeeper, origin: '--zookeeper' });
  const settings = readSettingsOnNode(entries, logger);
  const target = await zooKeeperStoreOf(settings);
  if (target === undefined) {
    throw new MillraceError('INVALID_SETTING', 'Say where the metadata goes, like --zookeeper zk1:2181/millrace.');
  }
  try {
    const { migrateMetadata } = await import('../../broker/metadata-migration');
    const report = await migrateMetadata(settings, target, nodeHost({ logger, dataPath: settings.millraceDataPath }));
    writeLine(STDOUT, describe(report));
    writeLine(STDOUT, `The old metadata is kept in ${report.backupPath}, and is no longer used.`);
    writeLine(STDOUT, `Start the broker with zookeeper.connect=${String(settings.zookeeperConnect)}`);
  } finally {
    await target.close();
  }
}

function describe({ wasDone, clusterId, topicCount, partitionCount }: MigrationReport): string {
  if (wasDone) return `Cluster ${clusterId} is already on ZooKeeper. Nothing was changed.`;
  return `Moved cluster ${clusterId} to ZooKeeper. Topics: ${topicCount}, partitions: ${partitionCount}.`;
}
