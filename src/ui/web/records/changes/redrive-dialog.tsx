import type { VNode } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { RedriveSource, Selection } from '../../../api/records';
import { visible } from '../../format';
import { Field } from '../../parts/field';
import { RangeFields, useRange } from '../range-fields';
import { selectionInWords } from '../view';
import type { RedrivePreview } from './redrive';
import { RedrivePreviewStage } from './redrive-preview-stage';
import { RedriveSendingStage } from './redrive-sending-stage';

/** Each stage has its buttons where the last had its own, so a double click on Preview would confirm it unread. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target instanceof HTMLButtonElement)) return;
  event.preventDefault();
  event.stopPropagation();
}

/** Three stages: what to send and where, a preview that is confirmed, and the sending. */
export function RedriveDialog({ shown, onClose }: { readonly shown: Selection; readonly onClose: () => void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  // A redrive only ever reads committed records.
  const range = useRange({ ...shown, isolation: undefined });
  const [toTopic, setToTopic] = useState('');
  const [source, setSource] = useState<RedriveSource>();
  const [confirmed, setConfirmed] = useState<RedrivePreview>();
  const [isSending, setSending] = useState(false);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = (): void => dialog.current?.close();

  const setup = (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (range.selection) setSource({ ...range.selection, toTopic: toTopic.trim() || null });
      }}
    >
      <p>Sends dead letters back, with their keys, values and headers unchanged. Nothing is sent before you confirm.</p>
      <Field label="To topic" hint="Leave it empty to send each record to the topic that its headers name.">
        <input
          placeholder="Where each came from"
          spellcheck={false}
          value={toTopic}
          onInput={({ currentTarget }) => setToTopic(currentTarget.value)}
        />
      </Field>
      <RangeFields range={range} />
      <div class="dialog-buttons">
        <button type="button" onClick={close}>
          Cancel
        </button>
        <button class="primary" disabled={range.selection === undefined}>
          Preview
        </button>
      </div>
    </form>
  );
  return (
    <dialog
      ref={dialog}
      class="redrive"
      aria-labelledby={titleId}
      onCancel={(event) => isSending && event.preventDefault()}
      onClose={onClose}
      onClickCapture={ignoreSecondClick}
    >
      <div class="stack">
        <h2 id={titleId}>Redrive {visible(shown.topic)}</h2>
        {source && <p class="muted name">{visible(selectionInWords(source))}</p>}
        {source === undefined ? (
          setup
        ) : confirmed === undefined ? (
          <RedrivePreviewStage source={source} onBack={() => setSource(undefined)} onConfirm={setConfirmed} />
        ) : (
          <RedriveSendingStage source={source} preview={confirmed} setSending={setSending} onClose={close} />
        )}
      </div>
    </dialog>
  );
}
