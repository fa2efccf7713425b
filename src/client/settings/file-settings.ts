import { nearestName } from '../../base/settings/nearest-name';
import { quoted } from '../../base/settings/quoted';
import { findSetting, type SettingEntry } from '../../base/settings/setting-table';
import type { Logger } from '../../ports/logger';
import { CONNECTION_SETTINGS } from './connection-settings';
import { CONSUMER_SETTINGS, FETCH_SETTINGS } from './consumer-settings';
import { PRODUCER_SETTINGS } from './producer-settings';
import { invalidSetting, valueOf, type GivenSetting } from './read-settings';
import { SECURITY_SETTINGS } from './security-settings';

const ALL_SETTINGS = {
  ...CONNECTION_SETTINGS,
  ...SECURITY_SETTINGS,
  ...PRODUCER_SETTINGS,
  ...FETCH_SETTINGS,
  ...CONSUMER_SETTINGS,
};

export const OLD_NAMES: Readonly<Record<string, string>> = { 'request.required.acks': 'acks' };

/** Java's, and close enough to one of ours to pass for a slip. */
const LOOKALIKES = ['compression.lz4.level', 'socket.connection.setup.timeout.max.ms'];

/** A private key or a password whose lines lack their backslashes is read as many odd names. */
const SAFE_TO_SHOW = /^[a-z]+(?:[._-][a-z\d]+)*$/;

/**
 * Checks every setting of a properties file, whichever part it is for. The file may serve other programs too, so a name
 * that is nothing like ours gets only a warning.
 */
export function settingsOfFile(entries: readonly SettingEntry[], logger: Logger): GivenSetting[] {
  return entries.flatMap((entry) => {
    const setting = { ...entry, name: findSetting(OLD_NAMES, entry.name) ?? entry.name, shownName: entry.name };
    if (findSetting(ALL_SETTINGS, setting.name) !== undefined) {
      valueOf(ALL_SETTINGS, setting);
      return setting;
    }
    const meant = LOOKALIKES.includes(entry.name) ? undefined : nearestName(entry.name, Object.keys(ALL_SETTINGS));
    if (meant !== undefined) {
      throw invalidSetting(entry.origin, `there is no setting ${quoted(entry.name)}. Did you mean ${meant}?`);
    }
    const name = SAFE_TO_SHOW.test(entry.name) ? entry.name : '(not shown: it may be part of a secret)';
    logger.warn('The client has no such setting, and ignores it', { name, origin: entry.origin });
    return [];
  });
}
