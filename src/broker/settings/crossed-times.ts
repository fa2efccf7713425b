import { camelCase, invalidEntry, type SettingEntry } from '../../base/settings/setting-table';
import type { BROKER_SETTINGS, BrokerTableValues } from './broker-settings';

type Name = keyof typeof BROKER_SETTINGS;

const ORDERED_TIMES: readonly (readonly [shorter: Name, relation: '<' | '<=', longer: Name])[] = [
  ['group.min.session.timeout.ms', '<=', 'group.max.session.timeout.ms'],
  ['group.consumer.min.session.timeout.ms', '<=', 'group.consumer.session.timeout.ms'],
  ['group.consumer.session.timeout.ms', '<=', 'group.consumer.max.session.timeout.ms'],
  ['group.consumer.min.heartbeat.interval.ms', '<=', 'group.consumer.heartbeat.interval.ms'],
  ['group.consumer.heartbeat.interval.ms', '<=', 'group.consumer.max.heartbeat.interval.ms'],
  ['group.consumer.heartbeat.interval.ms', '<', 'group.consumer.session.timeout.ms'],
  // An idle follower would drop out of the ISR, or give up on its leader, while its fetch is held.
  ['replica.fetch.wait.max.ms', '<=', 'replica.lag.time.max.ms'],
  ['replica.fetch.wait.max.ms', '<=', 'replica.socket.timeout.ms'],
];

/** The blame goes to whichever of the two the user wrote. */
export function refuseCrossedTimes(values: BrokerTableValues, entries: ReadonlyMap<string, SettingEntry>): void {
  const timeMsOf = (name: Name): number => Number(values[camelCase(name) as keyof BrokerTableValues]);
  for (const [shorterName, relation, longerName] of ORDERED_TIMES) {
    const [shorterMs, longerMs] = [timeMsOf(shorterName), timeMsOf(longerName)];
    if (relation === '<' ? shorterMs < longerMs : shorterMs <= longerMs) continue;
    const [tooLong, tooShort] =
      relation === '<' ? ['must be below', 'must be above'] : ["can't be above", "can't be below"];
    const shorter = entries.get(shorterName);
    const longer = entries.get(longerName);
    if (shorter) throw invalidEntry(shorter, `${tooLong} ${longerName}, which is ${longerMs}.`);
    if (longer) throw invalidEntry(longer, `${tooShort} ${shorterName}, which is ${shorterMs}.`);
  }
}
