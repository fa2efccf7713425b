import type { Command } from 'commander';
import { quoted } from '../../../base/settings/quoted';
import { parseEntry, type SettingEntry } from '../../../base/settings/setting-table';
import { flag as onOrOff } from '../../../base/settings/setting-types';
import type { ConsumerOptions } from '../../../client/api/consumer';
import { entriesOf } from '../../records/properties';
import { chosenFlag, namePattern, needed } from '../../shell/options';
import type { ConsumerFlags } from './flags';

/** What to read, and as whom. */
interface Source {
  readonly options: Pick<ConsumerOptions, 'topics' | 'partitions'>;
  /** A later one wins. */
  readonly settings: readonly SettingEntry[];
  readonly commits: boolean;
}

export function sourceOf(command: Command, flags: ConsumerFlags): Source {
  const flag = chosenFlag(command, ['--topic', '--include', '--whitelist']);
  const settings = settingsOf(flags);
  const group = settings.find(({ name }) => name === 'group.id');
  const autoCommit = settings.findLast(({ name }) => name === 'enable.auto.commit');
  const commits = group !== undefined && (autoCommit === undefined || parseEntry(onOrOff, autoCommit).value);
  const source = { settings, commits };
  const { topic, partition, offset, fromBeginning } = flags;
  if (offset !== undefined) needed(partition, '--partition', '--offset');
  if (partition === undefined) {
    return { ...source, options: { topics: [topic ?? namePattern(flag, flags.include ?? flags.whitelist ?? '')] } };
  }
  if (group) throw new Error(`--partition reads in no group, and ${group.origin} names one. Leave one of them out.`);
  const from = offset ?? (fromBeginning ? 'earliest' : 'latest');
  return { ...source, options: { partitions: [{ topic: needed(topic, '--topic', '--partition'), partition, from }] } };
}

function settingsOf(flags: ConsumerFlags): SettingEntry[] {
  const byFlag = { '--consumer-property': flags.consumerProperty, '--command-property': flags.commandProperty };
  const settings = entriesOf(flags.commandConfig ?? flags['consumer.config'], byFlag, 'fetch.min.bytes=1');
  const add = (origin: string, name: string, value: string | undefined): void => {
    if (value !== undefined) settings.push({ name, value, origin });
  };
  const reset = settings.findLast(({ name }) => name === 'auto.offset.reset');
  add('--group', 'group.id', flags.group);
  add('--isolation-level', 'isolation.level', flags.isolationLevel?.toLowerCase());
  add('--from-beginning', 'auto.offset.reset', flags.fromBeginning ? 'earliest' : undefined);
  if (flags.fromBeginning && reset && reset.value.trim() !== 'earliest') {
    throw new Error(`--from-beginning contradicts auto.offset.reset in ${reset.origin}. Leave one of them out.`);
  }
  const [group, ...others] = settings.filter(({ name }) => name === 'group.id');
  const other = others.find(({ value }) => value.trim() !== group?.value.trim());
  if (group && other) {
    const [first, second] = [group, other].map(({ origin, value }) => `${quoted(value)} in ${origin}`);
    throw new Error(`Two groups are named: ${String(first)} and ${String(second)}. Leave one of them out.`);
  }
  return settings;
}
