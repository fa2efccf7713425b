import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { countOf, localTime } from '../format';
import { OpenRecord } from './open-record';
import { contentIn, idOf, type ListedRow } from './rows';
import { moveFocusByArrow } from './viewers/arrow-keys';
import { Preview } from './viewers/preview';

const COLUMN_COUNT = 5;
/** Each may hold megabytes. Opening one more closes the first. */
const MAX_OPEN_ROWS = 10;

export function RecordTable({ rows }: { readonly rows: readonly ListedRow[] }): VNode {
  const [openIds, setOpenIds] = useState<readonly string[]>([]);
  const [focusedId, setFocusedId] = useState<string>();
  // The list is one stop for the Tab key, and the arrows move within it.
  const tabStop = rows.find((row) => idOf(row) === focusedId) ?? rows[0];
  const setOpen = (id: string, isOpen: boolean): void =>
    setOpenIds((ids) => [...ids.filter((other) => other !== id), ...(isOpen ? [id] : [])].slice(-MAX_OPEN_ROWS));
  return (
    <table class="records" aria-label="Records" onKeyDown={(event) => moveFocusByArrow(event, '.record-opener')}>
      <thead>
        <tr>
          <th title={`In ${Intl.DateTimeFormat().resolvedOptions().timeZone}`}>Time</th>
          <th class="number">Partition</th>
          <th class="number">Offset</th>
          <th>Key</th>
          <th>Value</th>
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <Row
            key={idOf(row)}
            row={row}
            isOpen={openIds.includes(idOf(row))}
            isTabStop={row === tabStop}
            setOpen={(isOpen) => setOpen(idOf(row), isOpen)}
            onFocus={() => setFocusedId(idOf(row))}
          />
        ))}
      </tbody>
    </table>
  );
}

interface RowProps {
  readonly row: ListedRow;
  readonly isOpen: boolean;
  readonly isTabStop: boolean;
  readonly setOpen: (isOpen: boolean) => void;
  readonly onFocus: () => void;
}

function Row({ row, isOpen, isTabStop, setOpen, onFocus }: RowProps): VNode {
  const { partition, offset, key, value, skippedOffsets = 0 } = row;
  const [date, time] = localTime(row.timestampMs).split(/(?= \d\d:)/);
  const keyPreview = useMemo(() => <Preview content={contentIn(key)} isCut={key?.isCut} />, [key]);
  const valuePreview = useMemo(() => <Preview content={contentIn(value)} isCut={value?.isCut} />, [value]);
  const toggle = (event: MouseEvent & { currentTarget: HTMLElement }): void => {
    const selection = getSelection();
    const isSelecting =
      event.detail > 0 && !selection?.isCollapsed && selection?.containsNode(event.currentTarget, true);
    if (isSelecting) return;
    event.currentTarget.querySelector('button')?.focus({ preventScroll: true });
    setOpen(!isOpen);
  };
  const openByKey = (event: KeyboardEvent): void => {
    if (event.altKey || event.metaKey) return;
    if (event.key === 'ArrowRight') setOpen(true);
    if (event.key === 'ArrowLeft' || event.key === 'Escape') setOpen(false);
  };
  return (
    <>
      <tr class={isOpen ? 'record-row open' : 'record-row'} onClick={toggle}>
        <td>
          <button
            type="button"
            class="record-opener"
            aria-expanded={isOpen}
            aria-description={`Partition ${partition}, offset ${offset}`}
            tabIndex={isTabStop ? 0 : -1}
            onFocus={onFocus}
            onKeyDown={openByKey}
          >
            <span>
              <span class={time === undefined ? 'muted' : 'muted minor'}>{date}</span>
              {time}
            </span>
          </button>
        </td>
        <td class="number">{partition}</td>
        <td class="number">{offset}</td>
        <td class="record-key">
          <div>{keyPreview}</div>
        </td>
        <td class="record-value">
          <div>{valuePreview}</div>
        </td>
      </tr>
      {isOpen && (
        <tr class="record-inside">
          <td colSpan={COLUMN_COUNT}>
            <OpenRecord row={row} />
          </td>
        </tr>
      )}
      {skippedOffsets > 0 && (
        <tr class="record-gap">
          <td colSpan={COLUMN_COUNT}>{countOf(skippedOffsets, 'offset')} skipped</td>
        </tr>
      )}
    </>
  );
}
