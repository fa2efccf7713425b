import type { VNode } from 'preact';
import { inHumanUnits } from '../../api/setting-units';
import type { SeenTopic, TopicSetting } from '../../api/topics';
import { visible } from '../format';
import { Badge } from '../parts/badge';
import { ChangeButton } from '../parts/dialog';
import { Name } from '../parts/name';
import { SearchBox } from '../parts/search-box';
import { Empty, Loaded } from '../parts/states';
import { Table } from '../parts/table';
import type { Asked } from '../use-answer';
import { useParameters } from '../use-parameters';
import { FilterToggle } from './filter-toggle';
import { EditSettingDialog, ResetSettingDialog, type SettingDialogProps } from './setting-dialogs';

const SOURCES: Record<TopicSetting['source'], string> = {
  topic: 'This topic',
  group: 'Group',
  broker: 'Broker',
  cluster: 'Cluster',
  static: "Broker's file",
  default: 'Default',
  unknown: 'Unknown',
};

interface SettingsTabProps {
  readonly seen: SeenTopic;
  readonly asked: Asked<readonly TopicSetting[]>;
}

const isOverridden = ({ source }: TopicSetting): boolean => source === 'topic';

export function SettingsTab({ seen, asked }: SettingsTabProps): VNode {
  const { values, set } = useParameters();
  const { q: search = '', show } = values;
  const has = (text: string | null): boolean => text?.toLowerCase().includes(search.trim().toLowerCase()) ?? false;
  const shownOf = (settings: readonly TopicSetting[]): TopicSetting[] => {
    const wanted = settings.filter((each) => show !== 'overridden' || isOverridden(each));
    const byName = wanted.filter(({ name }) => has(name));
    return byName.length > 0 ? byName : wanted.filter(({ value, documentation }) => has(value) || has(documentation));
  };
  return (
    <>
      <div class="row">
        <SearchBox label="Search settings" value={search} onInput={(text) => set({ q: text || undefined })} />
        <FilterToggle
          label="Only overridden"
          name="show"
          value="overridden"
          tally={asked.answer?.filter(isOverridden).length}
        />
      </div>
      <Loaded asked={asked}>
        {(settings) => {
          const rows = shownOf(settings);
          return (
            <div class="card topic-settings">
              {rows.length === 0 ? (
                <Empty title={search === '' ? 'This topic overrides no setting' : 'No setting matches'} />
              ) : (
                <Table
                  label="Settings"
                  rows={rows}
                  keyOf={({ name }) => name}
                  columns={[
                    { label: 'Setting', cell: (setting) => <NameAndMeaning {...setting} /> },
                    { label: 'Value', cell: (setting) => <Value {...setting} /> },
                    { label: 'Source', isMinor: true, cell: (setting) => <Source {...setting} /> },
                    {
                      label: 'Change',
                      cell: (setting) => <Changes {...{ seen, setting, settings }} reload={asked.reload} />,
                    },
                  ]}
                />
              )}
            </div>
          );
        }}
      </Loaded>
    </>
  );
}

function NameAndMeaning({ name, documentation }: TopicSetting): VNode {
  return (
    <>
      <code class="name">
        {visible(name)
          .split(/(?<=\.)/)
          .flatMap((word) => [word, <wbr />])}
      </code>
      {documentation && <small class="muted minor">{visible(documentation)}</small>}
    </>
  );
}

function Value({ name, value, isSensitive }: TopicSetting): VNode {
  if (value === null) return <i class="muted">{isSensitive ? 'hidden' : 'unset'}</i>;
  const human = inHumanUnits(name, value);
  if (human === undefined) return <Name text={value} />;
  return (
    <>
      {human}
      <small class="muted name">{value}</small>
    </>
  );
}

function Source(setting: TopicSetting): VNode {
  const { name, source, defaultValue } = setting;
  if (!isOverridden(setting)) return <span class="muted nowrap">{SOURCES[source]}</span>;
  return (
    <>
      <Badge tone="info">{SOURCES[source]}</Badge>
      {defaultValue !== null && (
        <small class="muted">Default: {inHumanUnits(name, defaultValue) ?? <Name text={defaultValue} />}</small>
      )}
    </>
  );
}

function Changes(props: Omit<SettingDialogProps, 'onClose'>): VNode {
  const { name, isReadOnly } = props.setting;
  const obstacle = isReadOnly ? "The brokers don't let it change" : undefined;
  return (
    <div class="setting-changes">
      <ChangeButton
        label="Edit"
        fullLabel={`Edit ${name}`}
        look="quiet"
        obstacle={obstacle}
        dialog={(close) => <EditSettingDialog {...props} onClose={close} />}
      />
      {isOverridden(props.setting) && (
        <ChangeButton
          label="Reset"
          fullLabel={`Reset ${name}`}
          look="quiet"
          obstacle={obstacle}
          dialog={(close) => <ResetSettingDialog {...props} onClose={close} />}
        />
      )}
    </div>
  );
}
