import type { VNode } from 'preact';
import { count } from '../format';
import { useParameters } from '../use-parameters';

interface FilterToggleProps {
  readonly label: string;
  /** It is on while the URL's parameter `name` has this `value`. */
  readonly name: string;
  readonly value: string;
  /** How many rows it is about. */
  readonly tally: number | undefined;
}

export function FilterToggle({ label, name, value, tally }: FilterToggleProps): VNode {
  const { values, set } = useParameters();
  const isOn = values[name] === value;
  return (
    <button
      type="button"
      aria-pressed={isOn}
      onClick={() => set({ [name]: isOn ? undefined : value, page: undefined })}
    >
      {label} {tally !== undefined && <span class="muted">{count(tally)}</span>}
    </button>
  );
}
