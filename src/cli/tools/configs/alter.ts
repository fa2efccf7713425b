import { quoted } from '../../../base/settings/quoted';
import type { SettingEntry } from '../../../base/settings/setting-table';
import type { Admin } from '../../../client/api/admin';
import type { ConfigResource, ResourceConfigs } from '../../../client/api/admin-topics';
import { readPropertiesFile } from '../../../entry/properties-file';
import type { Terminal } from '../../shell/terminal';
import { withOwnSettings } from './describe';
import { nameOf } from './entity';

export interface EditFlags {
  readonly addConfig?: readonly string[];
  readonly addConfigFile?: string;
  readonly deleteConfig?: readonly string[];
}

export interface Edits {
  readonly set: Readonly<Record<string, string>>;
  readonly delete: readonly string[];
}

/** A value in brackets may hold commas, and brackets of its own, as in `SCRAM-SHA-256=[password=a]`. */
const ASSIGNMENT = /\s*([^=,[\]\s]+)\s*=\s*(?:\[(.*?)\]\s*|([^,[][^,]*)?)(?:,|$)/sy;

export function readEdits({ addConfig = [], addConfigFile, deleteConfig = [] }: EditFlags): Edits {
  // Later messages show these names, and a value may be a password.
  if (deleteConfig.some((list) => list.includes('='))) throw new Error('--delete-config takes names without values.');
  const entries = [
    ...(addConfigFile === undefined ? [] : entriesOfFile(addConfigFile)),
    ...addConfig.flatMap(parseList),
  ];
  const set = Object.fromEntries(entries.map(({ name, value }) => [name, value.trim()]));
  const deleted = new Set(deleteConfig.flatMap((list) => list.split(',').map((name) => name.trim())));
  deleted.delete('');
  if (entries.length + deleted.size === 0) {
    throw new Error('--alter needs a setting in --add-config, --add-config-file or --delete-config.');
  }
  const both = entries.find(({ name }) => deleted.has(name));
  if (both !== undefined) throw new Error(`${quoted(both.name)} can't be both added and deleted.`);
  return { set, delete: [...deleted] };
}

function entriesOfFile(path: string): SettingEntry[] {
  const entries = readPropertiesFile(path);
  const doubtful = entries.find(({ doubt }) => doubt !== undefined);
  if (doubtful?.doubt !== undefined) throw new Error(`${doubtful.origin}: ${doubtful.name} ${doubtful.doubt}`);
  return entries;
}

function parseList(text: string): Pick<SettingEntry, 'name' | 'value'>[] {
  const entries: Pick<SettingEntry, 'name' | 'value'>[] = [];
  const pattern = new RegExp(ASSIGNMENT);
  while (pattern.lastIndex < text.trimEnd().length) {
    const [, name, list, plain] = pattern.exec(text) ?? [];
    if (name === undefined) {
      const problem = `Item ${entries.length + 1} of --add-config must be key=value`;
      throw new Error(`${problem}. Put a list in brackets, like cleanup.policy=[compact,delete].`);
    }
    entries.push({ name, value: list ?? plain ?? '' });
  }
  return entries;
}

/** A broker takes the deletion of any name, so a misspelt one would pass for done. */
export function refuseUnset(deleted: readonly string[], present: readonly string[]): void {
  const unset = deleted.filter((name) => !present.includes(name));
  if (unset.length > 0) throw new Error(`Can't delete what isn't set: ${unset.join(', ')}. Nothing was changed.`);
}

export async function alterConfigs(
  admin: Admin,
  change: Edits & { readonly resource: ConfigResource },
  { json }: { readonly json?: boolean | undefined },
  terminal: Terminal,
): Promise<void> {
  const { resource } = change;
  const ownSettings = async (): Promise<ResourceConfigs[]> =>
    (await admin.describeConfigs([resource])).map(withOwnSettings);
  if (change.delete.length > 0) {
    const [before] = await ownSettings();
    refuseUnset(change.delete, Object.keys(before?.configs ?? {}));
  }
  await admin.alterConfigs([change]);
  if (json) terminal.printJson(await ownSettings());
  else if (resource.type === 'cluster') terminal.print('Completed updating default config for brokers in the cluster.');
  else terminal.print(`Completed updating config for ${resource.type} ${nameOf(resource)}.`);
}
