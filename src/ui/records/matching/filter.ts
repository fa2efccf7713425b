import type { ConsumerRecord } from '../../../client/api/common';
import { MAX_PATH_STEPS, stepsOfFieldPath } from '../../api/field-path';
import type { Condition, Filter } from '../../api/records';
import { Refusal } from '../../server/refusal';
import { compareDecimals, isDecimal } from './decimals';
import { bytesOfGiven } from '../given-bytes';
import { JsonField, type FieldTest } from './json-field';

export type Matcher = (record: ConsumerRecord) => boolean;

const BACKSLASH = 0x5c;

const OPPOSITES = { differs: 'equals', missing: 'exists' } as const;

const ORDERS: Partial<Record<Condition['test'], (order: number) => boolean>> = {
  '<': (order) => order < 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '>=': (order) => order >= 0,
};

export function matcherOf(filter: Filter): Matcher {
  const matchers = filter.map(matcherOfCondition);
  return (record) => matchers.every((matches) => matches(record));
}

function matcherOfCondition(condition: Condition): Matcher {
  const { on, name, test, text, isHex } = condition;
  if (test === 'differs' || test === 'missing') {
    const opposite = matcherOfCondition({ ...condition, test: OPPOSITES[test] });
    return (record) => !opposite(record);
  }
  if (test !== 'exists' && text === undefined) throw invalid('A condition needs the text to compare with.');
  if (isHex && (on === 'field' || ORDERS[test] !== undefined)) {
    throw invalid('Hex is for "equals", "differs" and "contains", on a key, a value or a header.');
  }
  if (on === 'field') return fieldMatcherOf(condition);
  const bytesPass = bytesTestOf(condition);
  const passes = (bytes: Buffer | null): boolean => bytes !== null && bytesPass(bytes);
  if (on === 'key' || on === 'value') return (record) => passes(record[on]);
  if (on === 'anywhere') {
    return ({ key, value, headers }) => passes(key) || passes(value) || headers.some((header) => passes(header.value));
  }
  if (name === undefined) throw invalid("A condition on a header needs the header's name.");
  return ({ headers }) => headers.some(({ key, value }) => key === name && (test === 'exists' || passes(value)));
}

function bytesTestOf(condition: Condition): (bytes: Buffer) => boolean {
  const { test, text = '', isHex, ignoresCase } = condition;
  if (test === 'exists') return () => true;
  if (!isHex && (ignoresCase || ORDERS[test] !== undefined)) {
    const passes = textTestOf(condition);
    return (bytes) => passes(bytes.toString(), true);
  }
  const wanted = bytesOfGiven("A condition's text", { encoding: isHex ? 'hex' : 'text', data: text });
  if (test === 'equals') return (bytes) => bytes.length === wanted.length && bytes.equals(wanted);
  return (bytes) => bytes.includes(wanted);
}

function textTestOf({ test, text = '', ignoresCase }: Condition): FieldTest {
  if (test === 'exists') return () => true;
  // A capital sigma's small form depends on what follows it, which differs between a part and the whole.
  const fold = (given: string): string => (ignoresCase ? given.toLowerCase().replaceAll('ς', 'σ') : given);
  const wanted = fold(text);
  const wantsNumber = isDecimal(text);
  const holdsFor = ORDERS[test];
  if (holdsFor !== undefined && wantsNumber)
    return (found) => isDecimal(found) && holdsFor(compareDecimals(found, text));
  if (holdsFor !== undefined) return (found, isString) => isString && holdsFor(compareTexts(fold(found), wanted));
  if (test === 'contains') return (found) => fold(found).includes(wanted);
  return (found, isString) =>
    wantsNumber && !isString && isDecimal(found) ? compareDecimals(found, text) === 0 : fold(found) === wanted;
}

function fieldMatcherOf(condition: Condition): Matcher {
  const path = stepsOfFieldPath(condition.name ?? '');
  if (path === undefined) {
    const examples = 'customer.id, items[0].sku, items[*].sku or labels["a.b"]';
    throw invalid(`Write a field's path like ${examples}, in at most ${MAX_PATH_STEPS} steps.`);
  }
  const field = new JsonField(path, textTestOf(condition));
  const needle = needleOf(condition);
  // An escape can spell the needle in other bytes.
  const mayMatch = (value: Buffer): boolean =>
    needle === undefined || value.includes(needle) || value.includes(BACKSLASH);
  return ({ value }) => value !== null && mayMatch(value) && field.isIn(value);
}

/** Bytes that a match must hold. A number has none, since 1000 may be written 1e3. */
function needleOf({ test, text = '', ignoresCase }: Condition): Buffer | undefined {
  const isLiteral = test === 'contains' || (test === 'equals' && !isDecimal(text));
  return isLiteral && !ignoresCase ? Buffer.from(text) : undefined;
}

function compareTexts(one: string, other: string): number {
  return one < other ? -1 : Number(one > other);
}

function invalid(message: string): Refusal {
  return new Refusal('INVALID_REQUEST', message);
}
