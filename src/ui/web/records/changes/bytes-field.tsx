import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { isJsonDocument, startsLikeJson } from '../viewers/content';
import { canBeText, edited, inFormat, toSend, type BytesDraft, type Format } from './bytes-draft';

interface BytesFieldProps {
  readonly label: string;
  readonly draft: BytesDraft;
  readonly onChange: (draft: BytesDraft) => void;
}

function remarkOn(draft: BytesDraft): VNode | undefined {
  const { format, data } = draft;
  if (toSend(draft) === undefined) {
    return (
      <small class="remark bad">
        {format === 'hex' ? 'Write pairs of digits, such as 00 ff.' : "This isn't base64."}
      </small>
    );
  }
  if (format !== 'text' || !startsLikeJson(data) || isJsonDocument(data)) return undefined;
  return <small class="remark warn">This isn't valid JSON. It can be sent all the same.</small>;
}

export function BytesField({ label, draft, onChange }: BytesFieldProps): VNode {
  const { format, data, isMultiline } = draft;
  const remark = useMemo(() => remarkOn(draft), [draft]);
  const mayBeText = useMemo(() => canBeText(draft), [draft]);
  const entry = {
    'aria-label': label,
    class: 'mono',
    placeholder: format === 'null' ? 'null' : 'empty',
    spellcheck: false,
    value: format === 'null' ? '' : data,
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => onChange(edited(draft, currentTarget.value)),
  };
  return (
    <div class="bytes-field">
      {isMultiline ? <textarea rows={8} {...entry} /> : <input autocomplete="off" {...entry} />}
      <select
        aria-label={`${label} format`}
        value={format}
        onChange={({ currentTarget }) => onChange(inFormat(draft, currentTarget.value as Format))}
      >
        <option value="text" disabled={!mayBeText}>
          Text
        </option>
        <option value="hex">Hex</option>
        <option value="base64">Base64</option>
        <option value="null">Null</option>
      </select>
      {remark}
    </div>
  );
}
