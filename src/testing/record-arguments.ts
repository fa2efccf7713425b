import { checkNewTopic } from '../client/admin/topic-changes';
import {
  checkArray,
  checkNames,
  checkTopic,
  checkWhole,
  invalidArgument,
  isBytes,
  isObject,
  kindOf,
  MAX_INT32,
} from '../client/arguments';
import type { RecordToSend, TopicToCreate } from './api/records';

// Callers may be plain JavaScript, so nothing here trusts the declared types. What passes can be copied to a worker.

function checkField(caller: string, name: string, value: unknown): void {
  if (value === null || typeof value === 'string' || isBytes(value)) return;
  const advice = typeof value === 'object' ? ' For JSON, pass JSON.stringify of it.' : '';
  throw invalidArgument(caller, `${name} must be a string, bytes or null, got ${kindOf(value)}.${advice}`);
}

export function checkRecords(caller: string, records: readonly RecordToSend[]): RecordToSend[] {
  return Array.from(checkArray(caller, 'records', records), (record, index) => {
    const place = `${caller}: records[${index}]`;
    checkNames(place, record, ['topic', 'key', 'value', 'headers', 'partition', 'timestamp']);
    const { topic, key = null, value, headers = {}, partition, timestamp } = record;
    checkTopic(place, topic);
    checkField(place, 'key', key);
    checkField(place, 'value', value);
    if (!isObject(headers) || Symbol.iterator in headers)
      throw invalidArgument(place, 'headers must be a plain object.');
    for (const each of Object.values(headers)) checkField(place, "a header's value", each);
    if (partition !== undefined) checkWhole(place, 'partition', partition, 0, MAX_INT32);
    if (timestamp !== undefined) checkWhole(place, 'timestamp', timestamp);
    return { topic, key, value, headers, partition, timestamp };
  });
}

export function checkTopics(caller: string, topics: readonly (string | TopicToCreate)[]): TopicToCreate[] {
  const names = new Set<string>();
  return Array.from(checkArray(caller, 'topics', topics), (given, index) => {
    const topic = typeof given === 'string' ? { topic: given } : given;
    const place = `${caller}: topics[${index}]`;
    checkNewTopic(place, topic);
    if (names.has(topic.topic)) throw invalidArgument(place, `${topic.topic} is named twice.`);
    names.add(topic.topic);
    return topic;
  });
}
