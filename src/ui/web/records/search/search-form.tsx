import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { MAX_CONDITIONS, SUBJECTS, type Condition, type Filter } from '../../../api/records';
import { SearchBox } from '../../parts/search-box';
import { useParameters } from '../../use-parameters';
import { NO_CURSOR } from '../view';
import {
  BLANK_CONDITION,
  isBlank,
  parametersOf,
  partsOf,
  problemOf,
  SUBJECT_LABELS,
  TEST_LABELS,
  testsFor,
  tidied,
  usualTest,
} from './conditions';

interface SearchFormProps {
  readonly filter: Filter;
  readonly isLive: boolean;
  /** The filter that is already in the URL was asked for again. */
  readonly onRepeat: () => void;
}

export function SearchForm({ filter, isLive, onRepeat }: SearchFormProps): VNode {
  const { set } = useParameters();
  const [drafts, setDrafts] = useState<Filter>([BLANK_CONDITION]);
  const [problem, setProblem] = useState<string>();
  const edit = (conditions: Filter): void => {
    setDrafts(conditions.length > 0 ? conditions : [BLANK_CONDITION]);
    setProblem(undefined);
  };
  const filterJson = JSON.stringify(filter);
  useLayoutEffect(() => edit(filter), [filterJson]);

  const search = (conditions: Filter): void => {
    const wanted = conditions.map(tidied).filter((condition) => !isBlank(condition));
    const firstProblem = wanted.map(problemOf).find((each) => each !== undefined);
    if (firstProblem !== undefined) setProblem(firstProblem);
    else if (JSON.stringify(wanted) === filterJson) onRepeat();
    else set({ ...NO_CURSOR, ...parametersOf(wanted) }, true);
  };
  const buttons = (
    <>
      <button class="primary">{isLive ? 'Filter' : 'Search'}</button>
      <button
        type="button"
        aria-label="Add a condition"
        title="Add a condition"
        disabled={drafts.length === MAX_CONDITIONS}
        onClick={() => edit([...drafts, { on: 'field', test: 'equals' }])}
      >
        +
      </button>
      {filter.length > 0 && (
        <button type="button" class="quiet" onClick={() => search([])}>
          Clear
        </button>
      )}
    </>
  );
  return (
    <form
      class="search-form"
      role="search"
      onSubmit={(event) => {
        event.preventDefault();
        search(drafts);
      }}
    >
      {drafts.map((draft, index) => (
        <ConditionFields
          key={index}
          condition={draft}
          suffix={index === 0 ? '' : ` ${index + 1}`}
          onChange={(condition) => edit(drafts.with(index, condition))}
        >
          {index === 0 ? (
            buttons
          ) : (
            <button type="button" class="quiet" onClick={() => edit(drafts.toSpliced(index, 1))}>
              Remove
            </button>
          )}
        </ConditionFields>
      ))}
      {problem !== undefined && (
        <p class="banner bad" role="alert">
          {problem}
        </p>
      )}
    </form>
  );
}

interface ConditionFieldsProps {
  readonly condition: Condition;
  /** Tells its controls' labels from those of the other conditions. */
  readonly suffix: string;
  readonly onChange: (condition: Condition) => void;
  readonly children: ComponentChildren;
}

function ConditionFields({ condition, suffix, onChange, children }: ConditionFieldsProps): VNode {
  const { on, name = '', test, text = '', ignoresCase = false, isHex = false } = condition;
  const { hasName, hasText, hasCase, hasHex } = partsOf(condition);
  const change = (changes: Partial<Condition>): void => onChange({ ...condition, ...changes });
  const setSubject = (subject: Condition['on']): void => change({ on: subject, test: usualTest(subject) });
  return (
    <div class="row">
      {suffix !== '' && <span class="muted">and</span>}
      <select
        aria-label={`Search in${suffix}`}
        value={on}
        onChange={({ currentTarget }) => setSubject(currentTarget.value as Condition['on'])}
      >
        {SUBJECTS.map((subject) => (
          <option key={subject} value={subject}>
            {SUBJECT_LABELS[subject]}
          </option>
        ))}
      </select>
      {hasName && (
        <input
          class="condition-name"
          aria-label={`${on === 'field' ? 'Field path' : 'Header name'}${suffix}`}
          placeholder={on === 'field' ? 'order.id or items[*].sku' : 'Header name'}
          spellcheck={false}
          value={name}
          onInput={({ currentTarget }) => change({ name: currentTarget.value })}
        />
      )}
      <select
        aria-label={`Test${suffix}`}
        value={test}
        onChange={({ currentTarget }) => change({ test: currentTarget.value as Condition['test'] })}
      >
        {testsFor(on).map((each) => (
          <option key={each} value={each}>
            {TEST_LABELS[each]}
          </option>
        ))}
      </select>
      {hasText && (
        <span class="joined condition-text">
          {suffix === '' ? (
            <SearchBox label="Search for" value={text} onInput={(typed) => change({ text: typed })} />
          ) : (
            <input
              aria-label={`Search for${suffix}`}
              spellcheck={false}
              value={text}
              onInput={({ currentTarget }) => change({ text: currentTarget.value })}
            />
          )}
          {hasCase && (
            <button
              type="button"
              aria-pressed={ignoresCase}
              onClick={() => change({ ignoresCase: !ignoresCase, isHex: false })}
            >
              Any case
            </button>
          )}
          {hasHex && (
            <button
              type="button"
              aria-pressed={isHex}
              title="The text is bytes in hex"
              onClick={() => change({ isHex: !isHex, ignoresCase: false })}
            >
              As hex
            </button>
          )}
        </span>
      )}
      {children}
    </div>
  );
}
