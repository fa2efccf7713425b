import { Option, type Command } from 'commander';
import { nearestName } from '../../base/settings/nearest-name';
import { quoted } from '../../base/settings/quoted';
import { invalidEntry, parseEntry, type SettingEntry } from '../../base/settings/setting-table';
import { flag } from '../../base/settings/setting-types';
import { readPropertiesFile } from '../../entry/properties-file';
import { keyValueEntries, RepeatableOption } from '../shell/options';
import type { Terminal } from '../shell/terminal';

type Role = 'producer' | 'consumer';

/** The flags for client settings that `addConnectionOptions` lacks. */
export function addSettingOptions(command: Command, role: Role): Command {
  return command
    .addOption(new RepeatableOption('--command-property <key=value>', `a ${role} setting, which wins over the file`))
    .addOption(new RepeatableOption(`--${role}-property <key=value>`, 'the older name of --command-property'))
    .addOption(new Option(`--${role}.config <file>`, 'the older name of --command-config').conflicts('commandConfig'));
}

/** A file's entries, and then those of repeatable `key=value` flags. A later one wins. */
export function entriesOf(
  file: string | undefined,
  byFlag: Readonly<Record<string, readonly string[] | undefined>>,
  example: string,
): SettingEntry[] {
  return [
    ...(file === undefined ? [] : readPropertiesFile(file)),
    ...Object.entries(byFlag).flatMap(([name, texts]) => keyValueEntries(name, texts, example)),
  ];
}

/** Those of a line reader or a formatter. Spaces in a value count, since a separator may be one. */
export class Properties {
  private readonly askedNames = new Set<string>();

  constructor(private readonly entries: readonly SettingEntry[]) {}

  entry(...names: string[]): SettingEntry | undefined {
    for (const name of names) this.askedNames.add(name);
    const entry = this.entries.findLast(({ name }) => names.includes(name));
    if (entry?.doubt !== undefined) throw invalidEntry(entry, entry.doubt);
    return entry;
  }

  text(name: string): string | undefined {
    return this.entry(name)?.value;
  }

  isOn(name: string, byDefault = false): boolean {
    const entry = this.entry(name);
    return entry === undefined ? byDefault : parseEntry(flag, entry).value;
  }

  /** Kafka passes over them, so commands that people have kept hold some. */
  warnOfUnused(terminal: Terminal): void {
    for (const { name, origin } of this.entries) {
      if (this.askedNames.has(name)) continue;
      const meant = nearestName(name, this.askedNames);
      terminal.warn(`${origin}: ${quoted(name)} has no effect.${meant === undefined ? '' : ` Did you mean ${meant}?`}`);
    }
  }
}
