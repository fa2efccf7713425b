import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { useState } from 'preact/hooks';
import { fromHumanUnits } from '../../api/setting-units';
import { MAX_PARTITIONS_PER_TOPIC, type TopicToCreate } from '../../api/topics';
import { call } from '../calls';
import { countOf } from '../format';
import { FormDialog } from '../parts/dialog';
import { Field } from '../parts/field';
import { announce } from '../parts/notices';
import { paths } from '../paths';
import { SettingInput } from './setting-input';

const MAX_TOPIC_LENGTH = 249;
const BY_DEFAULT = "Brokers' default";
const COMMON_SETTINGS = [
  { name: 'retention.ms', label: 'Retention time' },
  { name: 'retention.bytes', label: 'Retention size per partition' },
  { name: 'cleanup.policy', label: 'Cleanup policy' },
  { name: 'min.insync.replicas', label: 'Minimum in-sync replicas' },
];

interface CreateTopicDialogProps {
  readonly liveBrokerCount: number | undefined;
  readonly onClose: () => void;
}

export function CreateTopicDialog({ liveBrokerCount, onClose }: CreateTopicDialogProps): VNode {
  const { route } = useLocation();
  const [name, setName] = useState('');
  const [partitions, setPartitions] = useState('');
  const [replicas, setReplicas] = useState('');
  const [common, setCommon] = useState<Readonly<Record<string, string>>>({});
  const [others, setOthers] = useState('');

  const create = async (): Promise<void> => {
    const topic = name.trim();
    const { partitionCount, replicationFactor } = await call('createTopic', {
      topic,
      partitionCount: partitions === '' ? null : Number(partitions),
      replicationFactor: replicas === '' ? null : Number(replicas),
      settings: settingsOf(common, others),
    });
    announce(`Created ${topic}: ${countOf(partitionCount, 'partition')}, ${countOf(replicationFactor, 'replica')}.`);
    route(paths.topic(topic));
  };
  return (
    <FormDialog
      title="Create a topic"
      submitLabel="Create"
      canSubmit={name.trim() !== ''}
      onSubmit={create}
      onClose={onClose}
    >
      <Field label="Name" hint="Letters, digits, dots, hyphens and underscores">
        <input
          autocomplete="off"
          spellcheck={false}
          maxLength={MAX_TOPIC_LENGTH}
          value={name}
          onInput={({ currentTarget }) => setName(currentTarget.value)}
        />
      </Field>
      <div class="fields in-pairs">
        <Field label="Partitions" hint="More can be added, but none removed">
          <input
            type="number"
            min={1}
            max={MAX_PARTITIONS_PER_TOPIC}
            placeholder={BY_DEFAULT}
            value={partitions}
            onInput={({ currentTarget }) => setPartitions(currentTarget.value)}
          />
        </Field>
        <Field
          label="Replicas"
          hint={liveBrokerCount && `${countOf(liveBrokerCount, 'broker is', 'brokers are')} live`}
        >
          <input
            type="number"
            min={1}
            placeholder={BY_DEFAULT}
            value={replicas}
            onInput={({ currentTarget }) => setReplicas(currentTarget.value)}
          />
        </Field>
        {COMMON_SETTINGS.map((setting) => (
          <SettingInput
            key={setting.name}
            {...setting}
            emptyLabel={BY_DEFAULT}
            typed={common[setting.name] ?? ''}
            onInput={(typed) => setCommon((last) => ({ ...last, [setting.name]: typed }))}
          />
        ))}
      </div>
      <Field label="Other settings" hint="One name=value on each line">
        <textarea
          rows={3}
          spellcheck={false}
          placeholder="max.message.bytes=4 MiB"
          value={others}
          onInput={({ currentTarget }) => setOthers(currentTarget.value)}
        />
      </Field>
    </FormDialog>
  );
}

/** What it throws, the dialog shows. */
function settingsOf(common: Readonly<Record<string, string>>, others: string): TopicToCreate['settings'] {
  const lines = others.split('\n').flatMap((line, index): [string, string][] => {
    if (line.trim() === '') return [];
    const [, name, typed = ''] = /^\s*([^=\s]+)\s*=(.*)$/s.exec(line) ?? [];
    if (name === undefined) throw new Error(`Line ${index + 1} of the other settings is not name=value.`);
    return [[name, typed]];
  });
  const filled = Object.entries(common).filter(([, typed]) => typed.trim() !== '');
  return [...filled, ...lines].map(([name, typed]) => {
    const parsed = fromHumanUnits(name, typed);
    if ('problem' in parsed) throw new Error(parsed.problem);
    return { name, value: parsed.value };
  });
}
