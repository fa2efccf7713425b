import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { MAX_PARTITIONS_PER_TOPIC, type SeenTopic } from '../../api/topics';
import { call } from '../calls';
import { count, countOf } from '../format';
import { FormDialog } from '../parts/dialog';
import { Field } from '../parts/field';
import { announce } from '../parts/notices';

interface GrowTopicDialogProps {
  readonly seen: SeenTopic;
  readonly partitionCount: number;
  readonly isCompacted: boolean;
  readonly onGrown: () => void;
  readonly onClose: () => void;
}

export function GrowTopicDialog({ seen, partitionCount, isCompacted, onGrown, onClose }: GrowTopicDialogProps): VNode {
  // Not filled in: a stray Enter, or digits typed beside those that were there, couldn't be undone.
  const [total, setTotal] = useState('');
  const grow = async (): Promise<void> => {
    await call('growTopic', { ...seen, partitionCount: Number(total) });
    announce(`${seen.topic} now has ${countOf(Number(total), 'partition')}.`);
    onGrown();
  };
  return (
    <FormDialog title={`Add partitions to ${seen.topic}`} submitLabel="Add" onSubmit={grow} onClose={onClose}>
      <Field label="Partitions in all" hint={`It has ${count(partitionCount)} now. Partitions can never be removed.`}>
        <input
          type="number"
          required
          min={partitionCount + 1}
          max={MAX_PARTITIONS_PER_TOPIC}
          value={total}
          onInput={({ currentTarget }) => setTotal(currentTarget.value)}
        />
      </Field>
      <p class="banner warn">
        <strong>Keys will move.</strong> A key's new records may go to another partition than its old ones, and be read
        before them.{isCompacted && " Compaction then can't remove the old ones."}
      </p>
    </FormDialog>
  );
}
