import { nearestName } from '../base/settings/nearest-name';
import { quoted } from '../base/settings/quoted';
import { topicNameProblem } from '../protocol/topic-name';
import type { TopicPartition, WaitOptions } from './api/common';
import { ClientError } from './client-error';

// Callers may be plain JavaScript, so nothing here trusts the declared types.

export const MAX_INT32 = 2 ** 31 - 1;

export function invalidArgument(caller: string, problem: string): ClientError {
  return new ClientError('INVALID_ARGUMENT', `${caller}: ${problem}`);
}

/** Names a wrong value without showing it, since it may be a secret or huge. */
export function kindOf(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (Array.isArray(value)) return 'an array';
  return typeof value === 'object' ? 'an object' : `a ${typeof value}`;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isBytes(value: unknown): value is Uint8Array {
  // The second test is for bytes from another realm, such as Jest's.
  return value instanceof Uint8Array || Object.prototype.toString.call(value) === '[object Uint8Array]';
}

export function checkNames(caller: string, options: unknown, knownNames: readonly string[]): void {
  if (!isObject(options)) throw invalidArgument(caller, `expected an object, got ${kindOf(options)}.`);
  for (const name of Object.keys(options)) {
    if (knownNames.includes(name)) continue;
    const meant = nearestName(name, knownNames);
    const advice = meant === undefined ? `The options are ${knownNames.join(', ')}.` : `Did you mean ${meant}?`;
    throw invalidArgument(caller, `there is no option ${quoted(name)}. ${advice}`);
  }
}

/** A `max` of Infinity admits Infinity itself. */
export function checkWhole(
  caller: string,
  name: string,
  value: unknown,
  min = 0,
  max = Number.MAX_SAFE_INTEGER,
): number {
  const isWhole = Number.isSafeInteger(value) || value === Infinity;
  if (typeof value === 'number' && isWhole && value >= min && value <= max) return value;
  const range = max >= Number.MAX_SAFE_INTEGER ? `of ${min} or more` : `from ${min} to ${max}`;
  const got = typeof value === 'number' ? value : kindOf(value);
  throw invalidArgument(caller, `${name} must be a whole number ${range}, got ${got}.`);
}

export function checkChoice<const Choice>(
  caller: string,
  name: string,
  value: unknown,
  choices: readonly Choice[],
): Choice {
  if (choices.includes(value as Choice)) return value as Choice;
  const got = typeof value === 'string' ? quoted(value) : kindOf(value);
  throw invalidArgument(caller, `${name} must be one of ${choices.join(', ')}, got ${got}.`);
}

export function checkText(caller: string, name: string, value: unknown): string {
  if (typeof value === 'string') return value;
  throw invalidArgument(caller, `${name} must be a string, got ${kindOf(value)}.`);
}

export function checkFunction(caller: string, name: string, value: unknown): void {
  if (typeof value !== 'function') throw invalidArgument(caller, `${name} must be a function, got ${kindOf(value)}.`);
}

export function checkArray<Item>(caller: string, name: string, value: readonly Item[]): readonly Item[] {
  if (Array.isArray(value)) return value as readonly Item[];
  throw invalidArgument(caller, `${name} must be an array, got ${kindOf(value)}.`);
}

export function checkTopic(caller: string, topic: unknown): string {
  const name = checkText(caller, 'topic', topic);
  const problem = topicNameProblem(name);
  if (problem === undefined) return name;
  throw new ClientError('INVALID_TOPIC_EXCEPTION', `${caller}: ${quoted(name)} is no topic name. ${problem}`);
}

export function checkPartition(caller: string, given: unknown): TopicPartition {
  if (!isObject(given)) throw invalidArgument(caller, `expected { topic, partition }, got ${kindOf(given)}.`);
  return {
    topic: checkTopic(caller, given.topic),
    partition: checkWhole(caller, 'partition', given.partition, 0, MAX_INT32),
  };
}

/** `others` are the names that the same object may have besides. */
export function checkWait(caller: string, options: WaitOptions, others: readonly string[] = []): WaitOptions {
  checkNames(caller, options, [...others, 'timeoutMs', 'signal']);
  const { timeoutMs, signal } = options;
  if (timeoutMs !== undefined && (typeof timeoutMs !== 'number' || !(timeoutMs >= 0))) {
    throw invalidArgument(caller, 'timeoutMs must be a number of 0 or more.');
  }
  if (signal !== undefined && typeof (signal as Partial<AbortSignal> | null)?.addEventListener !== 'function') {
    throw invalidArgument(caller, `signal must be an AbortSignal, got ${kindOf(signal)}.`);
  }
  return { timeoutMs, signal };
}

/** An option that holds an object with at least one of these methods. */
export function checkMethods(caller: string, name: string, value: unknown, methods: readonly string[]): void {
  if (isObject(value) && methods.some((method) => typeof value[method] === 'function')) return;
  throw invalidArgument(caller, `${name} must have a method ${methods.join(' or ')}.`);
}
