import { nearestName } from '../base/settings/nearest-name';
import { quoted } from '../base/settings/quoted';
import type { SettingEntry } from '../base/settings/setting-table';
import { MAX_LONG } from '../base/settings/whole-numbers';
import { isUnknownSetting, nearestBrokerSetting } from '../broker/settings/ignored-settings';
import { invalidOption } from './common-options';

// Callers may be plain JavaScript, so nothing here trusts the declared types.

function isPlainObject(value: unknown): value is Record<string, unknown> {
  // Unlike a check of the prototype, this holds across realms, such as Jest's.
  return Object.prototype.toString.call(value) === '[object Object]';
}

export function checkOptionNames(caller: string, options: unknown, knownNames: readonly string[]): void {
  const listed = `The options are ${knownNames.join(', ')}.`;
  if (!isPlainObject(options)) throw invalidOption(caller, `the options must be an object. ${listed}`);
  for (const name of Object.keys(options)) {
    if (knownNames.includes(name)) continue;
    const option = nearestName(name, knownNames);
    const setting = nearestBrokerSetting(name);
    const asSetting = setting === undefined ? listed : `Did you mean settings: { '${setting}': … }?`;
    const advice = option === undefined ? asSetting : `Did you mean ${option}?`;
    throw invalidOption(caller, `there is no option ${quoted(name)}. ${advice}`);
  }
}

/** A file may be shared with other programs, so an unknown name there is a warning. In code it is a mistake. */
export function settingsOption(caller: string, settings: unknown): SettingEntry[] {
  if (settings === undefined) return [];
  if (!isPlainObject(settings))
    throw invalidOption(caller, "settings must be an object, like { 'num.partitions': 3 }.");
  return Object.entries(settings)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => {
      if (isUnknownSetting(name)) {
        const meant = nearestBrokerSetting(name);
        throw invalidOption(caller, `there is no setting ${quoted(name)}.${meant ? ` Did you mean ${meant}?` : ''}`);
      }
      return { name, value: settingText(caller, name, value), origin: caller };
    });
}

function settingText(caller: string, name: string, value: unknown): string {
  if (value === Infinity) return MAX_LONG;
  if (['string', 'number', 'bigint', 'boolean'].includes(typeof value)) return String(value);
  if (Array.isArray(value) && value.every((item) => typeof item === 'string')) {
    if (value.some((item) => item.includes(','))) throw invalidOption(caller, `an item of ${name} can't hold a comma.`);
    return value.join(',');
  }
  throw invalidOption(caller, `${name} must be a string, a number, a boolean or an array of strings.`);
}
