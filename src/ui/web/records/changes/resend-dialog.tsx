import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { RecordRow } from '../../../api/records';
import { call } from '../../calls';
import { FormDialog } from '../../parts/dialog';
import { Field } from '../../parts/field';
import { announce } from '../../parts/notices';
import { useShownTopic } from '../shown-topic';
import { PartitionField } from './partition-field';

interface ResendDialogProps {
  readonly record: RecordRow;
  readonly originTopic: string | null;
  readonly onClose: () => void;
}

export function ResendDialog({ record: { partition, offset }, originTopic, onClose }: ResendDialogProps): VNode {
  const { topic, partitionCount, onWritten } = useShownTopic();
  const [typedTopic, setTypedTopic] = useState<string>();
  const [toPartition, setToPartition] = useState('');
  const topicText = typedTopic ?? originTopic ?? topic;
  const toTopic = topicText.trim();
  const resend = async (): Promise<void> => {
    const place = await call('resend', {
      record: { topic, partition, offset },
      toTopic,
      toPartition: toPartition === '' ? undefined : Number(toPartition),
    });
    announce(`Resent to ${place.topic}, partition ${place.partition}, at offset ${place.offset}.`);
    if (place.topic === topic) onWritten();
  };
  return (
    <FormDialog
      title={`Resend offset ${offset} of partition ${partition}`}
      submitLabel="Send the copy"
      canSubmit={toTopic !== ''}
      onSubmit={resend}
      onClose={onClose}
    >
      <p>The copy has the same key, value and headers, byte for byte. Consumers will see it as a new record.</p>
      <div class="fields">
        <Field label="To topic" hint={toTopic === originTopic && 'Where this dead letter came from.'}>
          <input
            spellcheck={false}
            value={topicText}
            onInput={({ currentTarget }) => setTypedTopic(currentTarget.value)}
          />
        </Field>
        <PartitionField
          placeholder={toTopic === topic || toTopic === originTopic ? 'The one it was in' : 'Chosen by the key'}
          partitionCount={toTopic === topic ? partitionCount : undefined}
          text={toPartition}
          onInput={setToPartition}
        />
      </div>
    </FormDialog>
  );
}
