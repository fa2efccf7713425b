import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { dataLossOf } from '../../api/data-loss';
import { fromHumanUnits, inHumanUnits } from '../../api/setting-units';
import type { SeenTopic, TopicSetting } from '../../api/topics';
import { call } from '../calls';
import { visible } from '../format';
import { FormDialog } from '../parts/dialog';
import { announce } from '../parts/notices';
import { SettingInput } from './setting-input';

export interface SettingDialogProps {
  readonly seen: SeenTopic;
  readonly setting: TopicSetting;
  /** All of the topic's: what a change can delete depends on the others. */
  readonly settings: readonly TopicSetting[];
  readonly reload: () => void;
  readonly onClose: () => void;
}

/** In human units too, where it has any. */
function valueInWords(name: string, value: string): string {
  const human = inHumanUnits(name, value);
  return human === undefined ? visible(value) || 'empty' : `${human} (${value})`;
}

export function EditSettingDialog(props: SettingDialogProps): VNode {
  const { name, value, isBoolean, documentation } = props.setting;
  const [typed, setTyped] = useState(value ?? '');
  const parsed = fromHumanUnits(name, typed);
  return (
    <SettingDialog
      {...props}
      title={`Change ${name}`}
      submitLabel="Save"
      value={'value' in parsed ? parsed.value : undefined}
    >
      {documentation && <p class="muted">{visible(documentation)}</p>}
      <SettingInput label="Value" name={name} isBoolean={isBoolean} typed={typed} onInput={setTyped} />
    </SettingDialog>
  );
}

export function ResetSettingDialog(props: SettingDialogProps): VNode {
  const { name, value, defaultValue } = props.setting;
  return (
    <SettingDialog {...props} title={`Return ${name} to its default`} submitLabel="Reset" value={null}>
      <p class="name">
        It goes {value !== null && `from ${valueInWords(name, value)} `}to{' '}
        {defaultValue === null ? "a default that the brokers don't tell" : valueInWords(name, defaultValue)}.
      </p>
    </SettingDialog>
  );
}

interface ChangeProps extends SettingDialogProps {
  readonly title: string;
  readonly submitLabel: string;
  /** Null is the default. Undefined while what is typed is no value. */
  readonly value: string | null | undefined;
  readonly children: ComponentChildren;
}

function SettingDialog({ seen, setting, settings, value, reload, children, ...dialog }: ChangeProps): VNode {
  const { name, defaultValue } = setting;
  const next = value ?? defaultValue;
  const losses = value === undefined ? [] : dataLossOf(settings, name, next);
  const acceptsDataLoss = losses.length > 0;
  const save = async (): Promise<void> => {
    // After a refusal too: someone else may have changed the settings that it was judged by.
    await call('changeTopicSetting', { ...seen, name, value: value ?? null, acceptsDataLoss }).finally(reload);
    announce(value === null ? `${name} is back at its default.` : `Changed ${name}.`);
  };
  return (
    <FormDialog
      {...dialog}
      isDestructive={acceptsDataLoss}
      confirmText={acceptsDataLoss ? seen.topic : undefined}
      canSubmit={value !== undefined}
      onSubmit={save}
    >
      {children}
      {acceptsDataLoss && (
        <div class="banner warn" role="alert">
          <strong>This can delete data.</strong>
          <ul class="sentences">
            {losses.map((loss) => (
              <li key={loss}>{loss}</li>
            ))}
          </ul>
        </div>
      )}
    </FormDialog>
  );
}
