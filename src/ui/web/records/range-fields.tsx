import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Selection } from '../../api/records';
import { localTime, visible } from '../format';
import { Field } from '../parts/field';
import { POSITION_HINTS, positionIn, type Position } from './positions';
import { selectionInWords } from './view';

interface RangeDraft {
  readonly by: Position['by'];
  readonly from: string;
  readonly before: string;
}

interface Range {
  readonly draft: RangeDraft;
  readonly setDraft: (draft: RangeDraft) => void;
  /** Undefined while there is a problem. */
  readonly selection: Selection | undefined;
  readonly problem: string | undefined;
}

function draftOf({ fromOffset, toOffset, fromTimeMs, toTimeMs }: Selection): RangeDraft {
  if ((fromOffset ?? toOffset) !== undefined) {
    return { by: 'offset', from: `${fromOffset ?? ''}`, before: `${toOffset ?? ''}` };
  }
  const written = (timeMs: number | undefined): string => (timeMs === undefined ? '' : localTime(timeMs));
  return { by: 'time', from: written(fromTimeMs), before: written(toTimeMs) };
}

function narrowed(shown: Selection, draft: RangeDraft): Pick<Range, 'selection' | 'problem'> {
  const { topic, partitions, isolation, filter } = shown;
  const nowMs = Date.now();
  const ends = [draft.from, draft.before].map((text) => ({ text, value: positionIn(draft.by, text, nowMs)?.value }));
  if (ends.some(({ text, value }) => text.trim() !== '' && value === undefined)) {
    return { selection: undefined, problem: POSITION_HINTS[draft.by] };
  }
  const [from, to] = ends.map(({ value }) => value);
  if (from !== undefined && to !== undefined && to <= from) {
    return { selection: undefined, problem: 'The range must end after it begins.' };
  }
  const range = draft.by === 'offset' ? { fromOffset: from, toOffset: to } : { fromTimeMs: from, toTimeMs: to };
  return { selection: { topic, partitions, isolation, filter, ...range }, problem: undefined };
}

/** The partition and the filter that the page shows, with a range that can be edited. */
export function useRange(shown: Selection): Range {
  const [draft, setDraft] = useState(() => draftOf(shown));
  // Worked out once for each edit, so that "15m" doesn't move between a preview and what follows it.
  return useMemo(() => ({ draft, setDraft, ...narrowed(shown, draft) }), [draft]);
}

export function RangeFields({ range }: { readonly range: Range }): VNode {
  const { draft, setDraft, selection, problem } = range;
  const end = (label: string, member: 'from' | 'before', placeholder: string): VNode => (
    <Field label={label}>
      <input
        autocomplete="off"
        placeholder={placeholder}
        title={POSITION_HINTS[draft.by]}
        value={draft[member]}
        onInput={({ currentTarget }) => setDraft({ ...draft, [member]: currentTarget.value })}
      />
    </Field>
  );
  return (
    <>
      <div class="range-fields">
        <Field label="Range by">
          <select
            value={draft.by}
            onChange={({ currentTarget }) =>
              setDraft({ by: currentTarget.value as Position['by'], from: '', before: '' })
            }
          >
            <option value="time">Time</option>
            <option value="offset">Offset</option>
          </select>
        </Field>
        {end('From', 'from', 'the start')}
        {end('Before', 'before', 'the end')}
      </div>
      <p class={selection ? 'banner info' : 'banner warn'}>
        {selection ? visible(selectionInWords(selection)) : problem}
      </p>
    </>
  );
}
