import type { VNode } from 'preact';
import { fromHumanUnits, inHumanUnits, measureOf, UNIT_EXAMPLES } from '../../api/setting-units';
import { MAX_SETTING_LENGTH } from '../../api/topics';
import { Field } from '../parts/field';

const CHOICES = new Map([
  ['cleanup.policy', ['delete', 'compact', 'compact,delete']],
  ['compression.type', ['producer', 'uncompressed', 'gzip', 'snappy', 'lz4', 'zstd']],
  ['message.timestamp.type', ['CreateTime', 'LogAppendTime']],
]);

interface SettingInputProps {
  readonly label: string;
  readonly name: string;
  readonly isBoolean?: boolean;
  /** What leaving it empty means, where that is allowed. */
  readonly emptyLabel?: string;
  readonly typed: string;
  readonly onInput: (typed: string) => void;
}

/** A choice where a setting has few values. For a duration or a size, it says how the text was understood. */
export function SettingInput({ label, name, isBoolean, emptyLabel, typed, onInput }: SettingInputProps): VNode {
  const choices = isBoolean ? ['true', 'false'] : CHOICES.get(name);
  if (choices !== undefined) {
    const all = new Set([...(emptyLabel === undefined ? [] : ['']), ...choices, typed]);
    return (
      <Field label={label}>
        <select value={typed} onInput={({ currentTarget }) => onInput(currentTarget.value)}>
          {[...all].map((choice) => (
            <option key={choice} value={choice}>
              {choice || (emptyLabel ?? 'None')}
            </option>
          ))}
        </select>
      </Field>
    );
  }
  return (
    <Field label={label} hint={hintOf(name, typed)}>
      <input
        autocomplete="off"
        spellcheck={false}
        maxLength={MAX_SETTING_LENGTH}
        placeholder={emptyLabel}
        value={typed}
        onInput={({ currentTarget }) => onInput(currentTarget.value)}
      />
    </Field>
  );
}

function hintOf(name: string, typed: string): string | undefined {
  const measure = measureOf(name);
  if (measure === undefined) return undefined;
  const parsed = fromHumanUnits(name, typed);
  if ('problem' in parsed) {
    return `Like ${UNIT_EXAMPLES[measure]}${name.startsWith('retention.') ? '. -1 is no limit' : ''}`;
  }
  const human = inHumanUnits(name, parsed.value) ?? '';
  return parsed.value === typed.trim() ? `That is ${human}` : `That is ${parsed.value} ${measure}`;
}
