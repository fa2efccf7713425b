import type { VNode } from 'preact';
import { Field } from '../../parts/field';

const MAX_PARTITION = 2 ** 31 - 1;

interface PartitionFieldProps {
  /** What leaving it empty does. */
  readonly placeholder: string;
  readonly partitionCount: number | undefined;
  readonly text: string;
  readonly onInput: (text: string) => void;
}

/** The browser keeps its form from being sent with anything but a partition's number, or nothing. */
export function PartitionField({ placeholder, partitionCount, text, onInput }: PartitionFieldProps): VNode {
  return (
    <Field label="Partition">
      <input
        type="number"
        min={0}
        max={partitionCount ? partitionCount - 1 : MAX_PARTITION}
        placeholder={placeholder}
        value={text}
        onInput={({ currentTarget }) => onInput(currentTarget.value)}
      />
    </Field>
  );
}
