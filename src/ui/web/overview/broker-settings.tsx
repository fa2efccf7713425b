import type { VNode } from 'preact';
import type { BrokerSetting } from '../../api/overview';
import { visible } from '../format';
import { Badge } from '../parts/badge';
import { Card } from '../parts/card';
import { Name } from '../parts/name';
import { SearchBox } from '../parts/search-box';
import { Empty, Loaded } from '../parts/states';
import { Table, type Column } from '../parts/table';
import { useAnswer } from '../use-answer';
import { useParameters } from '../use-parameters';

const SETTINGS_REFRESH_MS = 30_000;

const SOURCES: Readonly<Partial<Record<string, string>>> = {
  broker: 'Set on this broker',
  cluster: 'Set on all brokers',
  static: 'Set at start',
};

const COLUMNS: readonly Column<BrokerSetting>[] = [
  {
    label: 'Setting',
    cell: ({ name, documentation }) => (
      <div class="broker-setting">
        <code>
          <Name text={name} />
        </code>
        {documentation !== null && <p class="muted">{visible(documentation)}</p>}
      </div>
    ),
  },
  {
    label: 'Value',
    cell: ({ value, isSecret }) =>
      value === null ? (
        <i class="muted">{isSecret ? 'hidden' : 'not set'}</i>
      ) : (
        <code class="broker-setting-value">
          <Name text={value} />
        </code>
      ),
  },
  {
    label: 'Source',
    isMinor: true,
    cell: ({ source }) =>
      SOURCES[source] ? <Badge tone="info">{SOURCES[source]}</Badge> : <span class="muted">{source}</span>,
  },
];

export function BrokerSettings({ id }: { readonly id: number }): VNode {
  const asked = useAnswer('brokerSettings', { id }, SETTINGS_REFRESH_MS);
  const { values, set } = useParameters();
  const { q: search = '', settings } = values;
  const wanted = search.trim().toLowerCase();
  const isAll = settings === 'all';
  // Someone who searches wants the value in force, wherever it comes from.
  const isShown = ({ name, value, source }: BrokerSetting): boolean =>
    wanted === '' ? isAll || source !== 'default' : `${name}=${value ?? ''}`.toLowerCase().includes(wanted);
  const actions = (
    <>
      <SearchBox label="Search settings" value={search} onInput={(text) => set({ q: text || undefined })} />
      <label class="row nowrap">
        <input
          type="checkbox"
          checked={isAll || wanted !== ''}
          disabled={wanted !== ''}
          onChange={() => set({ settings: isAll ? undefined : 'all' })}
        />
        Show defaults
      </label>
    </>
  );
  return (
    <Card title="Settings" actions={actions}>
      <Loaded asked={asked}>
        {(all) =>
          all.some(isShown) ? (
            <Table label="Settings" rows={all.filter(isShown)} keyOf={({ name }) => name} columns={COLUMNS} />
          ) : (
            <Empty title={wanted === '' ? 'Every setting has its default' : 'No setting matches'} />
          )
        }
      </Loaded>
    </Card>
  );
}
