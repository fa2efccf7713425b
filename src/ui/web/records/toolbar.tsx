import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { localTime } from '../format';
import { ChangeButton } from '../parts/dialog';
import { useParameters } from '../use-parameters';
import { ProduceDialog } from './changes/produce-dialog';
import { RedriveDialog } from './changes/redrive-dialog';
import { ExportDialog } from './export-dialog';
import { POSITION_HINTS, positionIn, type Position } from './positions';
import { NO_CURSOR, NO_START, selectionOf, type View } from './view';

export function Toolbar({ view, partitionCount }: { readonly view: View; readonly partitionCount: number }): VNode {
  const { set } = useParameters();
  const [isExporting, setExporting] = useState(false);
  const { scope, toward, start, isLive } = view;
  const [partition] = scope.partitions ?? [];
  const partitionOptions = useMemo(
    () =>
      Array.from({ length: partitionCount }, (_, index) => (
        <option key={index} value={index}>
          Partition {index}
        </option>
      )),
    [partitionCount],
  );
  const setOrder = (order: string): void =>
    set({ ...NO_CURSOR, live: undefined, order: order === 'newest' && !start ? undefined : order }, true);
  return (
    <div class="row records-toolbar">
      <select
        aria-label="Partition"
        value={partition ?? ''}
        onChange={({ currentTarget }) => set({ ...NO_CURSOR, partition: currentTarget.value || undefined }, true)}
      >
        <option value="">All partitions</option>
        {partitionOptions}
        {partition !== undefined && partition >= partitionCount && (
          <option value={partition}>Partition {partition}</option>
        )}
      </select>
      <select
        aria-label="Order"
        value={toward === 'older' ? 'newest' : 'oldest'}
        onChange={({ currentTarget }) => setOrder(currentTarget.value)}
      >
        <option value="newest">Newest first</option>
        <option value="oldest">Oldest first</option>
      </select>
      <Jump start={start} />
      <button
        type="button"
        aria-pressed={isLive}
        onClick={() => set({ ...NO_START, order: undefined, live: isLive ? undefined : 1 }, true)}
      >
        Live tail
      </button>
      <label class="row" title="Also show records of open and aborted transactions">
        <input
          type="checkbox"
          checked={scope.isolation === 'read_uncommitted'}
          onChange={({ currentTarget }) =>
            set({ ...NO_CURSOR, uncommitted: currentTarget.checked ? 1 : undefined }, true)
          }
        />
        Uncommitted
      </label>
      <div class="row records-actions">
        <button type="button" onClick={() => setExporting(true)}>
          Export
        </button>
        <ChangeButton label="Redrive" dialog={(close) => <RedriveDialog shown={selectionOf(view)} onClose={close} />} />
        <ChangeButton label="Produce" look="primary" dialog={(close) => <ProduceDialog onClose={close} />} />
      </div>
      {isExporting && <ExportDialog shown={selectionOf(view)} onClose={() => setExporting(false)} />}
    </div>
  );
}

function Jump({ start }: { readonly start: Position | undefined }): VNode {
  const { set } = useParameters();
  const input = useRef<HTMLInputElement>(null);
  const [by, setBy] = useState<Position['by']>('offset');
  const [text, setText] = useState('');
  const show = (position: Position | undefined): void => {
    if (position) setBy(position.by);
    setText(position?.by === 'time' ? localTime(position.value) : `${position?.value ?? ''}`);
  };
  useLayoutEffect(() => show(start), [start?.by, start?.value]);
  const isValid = text.trim() === '' || positionIn(by, text, Date.now()) !== undefined;
  useLayoutEffect(() => input.current?.setCustomValidity(isValid ? '' : POSITION_HINTS[by]), [isValid, by]);

  const jump = (position: Position | undefined): void => {
    show(position);
    set({ ...NO_START, order: undefined, live: undefined, [by]: position?.value }, true);
  };
  return (
    <form
      class="joined"
      onSubmit={(event) => {
        event.preventDefault();
        jump(positionIn(by, text, Date.now()));
      }}
    >
      <select
        aria-label="Jump by"
        value={by}
        onChange={({ currentTarget }) => {
          setBy(currentTarget.value as Position['by']);
          // What isn't valid yet was probably typed for the new choice.
          if (isValid) setText('');
        }}
      >
        <option value="offset">Offset</option>
        <option value="time">Time</option>
      </select>
      <input
        ref={input}
        class="jump-input"
        aria-label="Jump to"
        placeholder={by === 'offset' ? 'Jump to an offset' : `${localTime(Date.now()).slice(0, 16)} or 15m`}
        title={POSITION_HINTS[by]}
        autocomplete="off"
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
      />
      <button>Go</button>
      {start && (
        <button
          type="button"
          aria-label="Back to the newest"
          title="Back to the newest"
          onClick={() => jump(undefined)}
        >
          ×
        </button>
      )}
    </form>
  );
}
