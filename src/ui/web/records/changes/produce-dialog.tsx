import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { MAX_HEADERS_TO_PRODUCE, type Bytes, type ProduceAsk, type RecordRow } from '../../../api/records';
import { call } from '../../calls';
import { FormDialog } from '../../parts/dialog';
import { announce } from '../../parts/notices';
import { useShownTopic } from '../shown-topic';
import { fromBase64 } from '../viewers/encodings';
import { draftOf, edited, toSend, type BytesDraft } from './bytes-draft';
import { BytesField } from './bytes-field';
import { PartitionField } from './partition-field';

interface RecordDraft {
  readonly key: BytesDraft;
  readonly value: BytesDraft;
  readonly headers: readonly { readonly key: string; readonly value: BytesDraft }[];
}

const emptyText = (isMultiline: boolean): BytesDraft => edited(draftOf(null, isMultiline), '');

function firstDraft(model: RecordRow | undefined): RecordDraft {
  if (model === undefined) return { key: draftOf(null, false), value: emptyText(true), headers: [] };
  const filled = (bytes: Bytes | null, isMultiline = false): BytesDraft =>
    draftOf(bytes && fromBase64(bytes.base64), isMultiline);
  const headers = model.headers.map(({ key, value }) => ({ key, value: filled(value) }));
  return { key: filled(model.key), value: filled(model.value, true), headers };
}

/** Undefined while any part isn't in its format. */
function recordIn(draft: RecordDraft): Pick<ProduceAsk, 'key' | 'value' | 'headers'> | undefined {
  const key = toSend(draft.key);
  const value = toSend(draft.value);
  const headers = draft.headers.flatMap((header) => {
    const itsValue = toSend(header.value);
    return itsValue === undefined ? [] : [{ key: header.key, value: itsValue }];
  });
  const isWhole = key !== undefined && value !== undefined && headers.length === draft.headers.length;
  return isWhole ? { key, value, headers } : undefined;
}

interface ProduceDialogProps {
  /** A whole record to start from. */
  readonly model?: RecordRow;
  readonly onClose: () => void;
}

export function ProduceDialog({ model, onClose }: ProduceDialogProps): VNode {
  const { topic, partitionCount, onWritten } = useShownTopic();
  const [draft, setDraft] = useState(() => firstDraft(model));
  const [partition, setPartition] = useState(`${model?.partition ?? ''}`);
  const record = useMemo(() => recordIn(draft), [draft]);
  const { headers } = draft;
  const change = (changes: Partial<RecordDraft>): void => setDraft({ ...draft, ...changes });
  const send = async (): Promise<void> => {
    if (record === undefined) return;
    const place = await call('produce', {
      topic,
      partition: partition === '' ? undefined : Number(partition),
      ...record,
    });
    announce(`Produced to partition ${place.partition} at offset ${place.offset}.`);
    onWritten();
  };
  return (
    <FormDialog
      title={`Produce to ${topic}`}
      submitLabel="Send"
      isWide
      canSubmit={record !== undefined}
      onSubmit={send}
      onClose={onClose}
    >
      <fieldset class="draft-part">
        <legend>Key</legend>
        <BytesField label="Key" draft={draft.key} onChange={(key) => change({ key })} />
      </fieldset>
      <fieldset class="draft-part">
        <legend>Value</legend>
        <BytesField label="Value" draft={draft.value} onChange={(value) => change({ value })} />
      </fieldset>
      <fieldset class="draft-part">
        <legend>Headers</legend>
        {headers.map((header, index) => (
          <div key={index} class="header-draft">
            <input
              class="mono"
              aria-label={`Header ${index + 1} name`}
              placeholder="Name"
              spellcheck={false}
              value={header.key}
              onInput={({ currentTarget }) =>
                change({ headers: headers.with(index, { ...header, key: currentTarget.value }) })
              }
            />
            <BytesField
              label={`Header ${index + 1} value`}
              draft={header.value}
              onChange={(value) => change({ headers: headers.with(index, { ...header, value }) })}
            />
            <button
              type="button"
              aria-label={`Remove header ${index + 1}`}
              onClick={() => change({ headers: headers.toSpliced(index, 1) })}
            >
              ×
            </button>
          </div>
        ))}
        <div>
          <button
            type="button"
            disabled={headers.length >= MAX_HEADERS_TO_PRODUCE}
            onClick={() => change({ headers: [...headers, { key: '', value: emptyText(false) }] })}
          >
            Add a header
          </button>
        </div>
      </fieldset>
      <div class="draft-partition">
        <PartitionField
          placeholder="Chosen by the key"
          partitionCount={partitionCount}
          text={partition}
          onInput={setPartition}
        />
      </div>
    </FormDialog>
  );
}
