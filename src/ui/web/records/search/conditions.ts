import { fieldPathOf, MAX_PATH_STEPS, stepsOfFieldPath } from '../../../api/field-path';
import {
  MAX_CONDITION_LENGTH,
  MAX_CONDITIONS,
  SUBJECTS,
  TESTS,
  type Condition,
  type Filter,
} from '../../../api/records';
import type { Parameters } from '../../paths';
import { exactTextOf, type Content } from '../viewers/content';
import { fromHex, toHex } from '../viewers/encodings';

type Subject = Condition['on'];
type Test = Condition['test'];

export const SUBJECT_LABELS: Record<Subject, string> = {
  anywhere: 'Anywhere',
  key: 'Key',
  value: 'Value',
  header: 'Header',
  field: 'JSON field',
};

export const TEST_LABELS: Record<Test, string> = {
  equals: 'is',
  differs: 'is not',
  contains: 'contains',
  exists: 'exists',
  missing: 'is missing',
  '<': '<',
  '<=': '≤',
  '>': '>',
  '>=': '≥',
};

export const BLANK_CONDITION: Condition = { on: 'anywhere', test: 'contains' };

export function usualTest(on: Subject): Test {
  return on === 'anywhere' || on === 'value' ? 'contains' : 'equals';
}

export function testsFor(on: Subject): readonly Test[] {
  return on === 'anywhere' ? ['contains', 'equals'] : TESTS;
}

/** Which of its other members mean anything. */
export function partsOf({ on, test }: Condition): Record<'hasName' | 'hasText' | 'hasCase' | 'hasHex', boolean> {
  const hasCase = test === 'equals' || test === 'differs' || test === 'contains';
  return {
    hasName: on === 'header' || on === 'field',
    hasText: test !== 'exists' && test !== 'missing',
    hasCase,
    hasHex: hasCase && on !== 'field',
  };
}

/** Without what a form still holds from an earlier choice. */
export function tidied(condition: Condition): Condition {
  const { on, test, name = '', text = '' } = condition;
  const { hasName, hasText, hasCase, hasHex } = partsOf(condition);
  const isHex = hasHex && condition.isHex === true;
  return {
    on,
    test,
    ...(hasName && { name }),
    ...(hasText && { text }),
    ...(hasCase && !isHex && condition.ignoresCase === true && { ignoresCase: true }),
    ...(isHex && { isHex }),
  };
}

/** Nothing has been typed that could narrow a search. */
export function isBlank({ test, name = '', text = '' }: Condition): boolean {
  return test === 'contains' && name === '' && text === '';
}

export function problemOf({ on, name = '', text = '', isHex }: Condition): string | undefined {
  if (Math.max(name.length, text.length) > MAX_CONDITION_LENGTH) {
    return `A name or a text to search for can have ${MAX_CONDITION_LENGTH} characters at most.`;
  }
  if (on === 'field' && stepsOfFieldPath(name) === undefined) return 'Name the field as in order.id or items[*].sku.';
  if (on === 'header' && name === '') return 'Name the header.';
  if (isHex && fromHex(text) === null) return 'Write hex as pairs of digits, such as 00 ff.';
  return undefined;
}

/** Undefined where no search could hold it. */
export function fieldEquals(steps: readonly (string | number)[], text: string): Condition | undefined {
  if (steps.length > MAX_PATH_STEPS) return undefined;
  const condition: Condition = { on: 'field', name: fieldPathOf(steps), test: 'equals', text };
  return problemOf(condition) === undefined ? condition : undefined;
}

/** Undefined where no search could hold it. */
export function bytesEqual(subject: Pick<Condition, 'on' | 'name'>, content: Content): Condition | undefined {
  if (content.kind === 'null' || content.bytes.length > MAX_CONDITION_LENGTH) return undefined;
  const text = exactTextOf(content);
  // The search form's one line would drop a line break.
  const isText = text !== null && !/[\r\n]/.test(text);
  const operand = isText ? { text } : { text: toHex(content.bytes), isHex: true };
  const condition: Condition = { ...subject, test: 'equals', ...operand };
  return problemOf(condition) === undefined ? condition : undefined;
}

export function inWords({ on, name, test, text, ignoresCase, isHex }: Condition): string {
  const subjects = { anywhere: 'any part', key: 'the key', value: 'the value', header: 'header', field: 'field' };
  const operand = isHex ? `hex ${text ?? ''}` : text === undefined ? undefined : `“${text}”`;
  const words = [subjects[on], name, TEST_LABELS[test], operand, ignoresCase ? 'in any case' : undefined];
  return words.filter((word) => word !== undefined).join(' ');
}

/** The first condition's parameters are `in`, `name`, `test`, `q` and `as`, and the second's are `in2` and so on. */
const SUFFIXES = Array.from({ length: MAX_CONDITIONS }, (_, index) => (index === 0 ? '' : `${index + 1}`));

export function filterIn(values: Readonly<Partial<Record<string, string>>>): Filter {
  return SUFFIXES.flatMap((suffix) => {
    const on = SUBJECTS.find((subject) => subject === values[`in${suffix}`]) ?? 'anywhere';
    const condition = tidied({
      on,
      name: values[`name${suffix}`],
      test: testsFor(on).find((test) => test === values[`test${suffix}`]) ?? usualTest(on),
      text: values[`q${suffix}`],
      ignoresCase: values[`as${suffix}`] === 'any-case',
      isHex: values[`as${suffix}`] === 'hex',
    });
    return isBlank(condition) ? [] : [condition];
  });
}

/** Names every parameter, so that those of an earlier filter are removed. */
export function parametersOf(filter: Filter): Parameters {
  const entries = SUFFIXES.flatMap((suffix, index) => {
    const { on, name, test, text, ignoresCase, isHex } = filter[index] ?? BLANK_CONDITION;
    return Object.entries({
      [`in${suffix}`]: on === 'anywhere' ? undefined : on,
      [`name${suffix}`]: name,
      [`test${suffix}`]: test === usualTest(on) ? undefined : test,
      [`q${suffix}`]: text,
      [`as${suffix}`]: isHex ? 'hex' : ignoresCase ? 'any-case' : undefined,
    });
  });
  return Object.fromEntries(entries);
}
