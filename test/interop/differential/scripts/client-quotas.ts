import type { QuotaChange } from '../../../../src/controller/controller-api';
import { alterClientQuotasApi } from '../../../../src/protocol/apis/alter-client-quotas';
import { describeClientQuotasApi, QuotaMatch } from '../../../../src/protocol/apis/describe-client-quotas';
import { quotaChange } from '../../../support/access-changes';
import { inEveryVersion, inLatestVersion } from '../script';
import type { Session } from '../session';
import { settle, succeeded } from '../topic-steps';

const { EXACT, DEFAULT, ANY } = QuotaMatch;
/** So high that a default throttles no script. */
const PLENTY = 2_000_000_000;
const BYTES = { producer_byte_rate: PLENTY };
const CONNECTIONS = { connection_creation_rate: PLENTY };

type Component = readonly [entityType: string, matchType: number, match?: string];

/** As keys, since neither broker promises an order. */
const byEntity = <Entry extends Pick<QuotaChange, 'entity'>>(entries: readonly Entry[]) =>
  Object.fromEntries(
    entries.map(({ entity, ...rest }) => [
      entity
        .map(({ entityType, entityName }) => `${entityType}=${entityName}`)
        .sort()
        .join(),
      rest,
    ]),
  );

const alter = (s: Session, step: string, entries: QuotaChange[], validateOnly = false) =>
  s.check(step, alterClientQuotasApi, { entries, validateOnly }, { view: (reply) => byEntity(reply.entries) });

const describe = (s: Session, step: string, filter: Component[] = [], strict = false) =>
  s.check(
    step,
    describeClientQuotasApi,
    {
      components: filter.map(([entityType, matchType, match]) => ({ entityType, matchType, match: match ?? null })),
      strict,
    },
    { view: (reply) => ({ ...reply, entries: reply.entries && byEntity(reply.entries) }) },
  );

async function checkAll(s: Session, step: string) {
  await settle(s);
  await describe(s, step);
}

/** Defaults belong to no one script, so each leaves no quota behind. */
async function removeAll(s: Session) {
  await settle(s);
  const { entries } = await s.send(describeClientQuotasApi, {});
  const removals = entries!.map(({ entity, values }) => ({
    entity,
    ops: values.map(({ key }) => ({ key, remove: true })),
  }));
  (await s.send(alterClientQuotasApi, { entries: removals })).entries.forEach(succeeded);
  await settle(s);
}

const altering = inEveryVersion(alterClientQuotasApi, 'setting and removing', async (s) => {
  const all = { ...BYTES, consumer_byte_rate: 1, request_percentage: 0.5, controller_mutation_rate: 1e300 };
  await alter(s, 'nothing', []);
  await alter(s, 'a dry run', [quotaChange({ user: 'dry' }, BYTES), quotaChange({ user: 'bad' }, { other: 1 })], true);
  await alter(s, 'each quota', [
    quotaChange({ user: 'a' }, all),
    quotaChange({ 'client-id': 'a' }, all),
    quotaChange({ ip: '192.0.2.1' }, CONNECTIONS),
    quotaChange({ ip: '2001:db8::1' }, CONNECTIONS),
    quotaChange({ user: 'no change' }, {}),
    ...['', 'CN=a/b %2F 😀'].map((user) => quotaChange({ user }, BYTES)),
  ]);
  await checkAll(s, 'what is there');
  await alter(s, 'changes', [
    quotaChange({ user: 'a' }, { producer_byte_rate: 2 ** 63, consumer_byte_rate: null }),
    quotaChange({ ip: '192.0.2.1' }, { connection_creation_rate: null }),
    quotaChange({ user: 'absent' }, { producer_byte_rate: null }),
    quotaChange({ 'client-id': 'a' }, { other: null }),
  ]);
  await checkAll(s, 'what is left');
  await removeAll(s);
});

const refusals = inLatestVersion(alterClientQuotasApi, 'bad entities and values', async (s) => {
  const entities = [{}, { group: 'a' }, { '': 'a' }, { user: 'a', group: 'a' }, { user: 'a', ip: '192.0.2.1' }];
  await alter(
    s,
    'entities',
    entities.map((entity) => quotaChange(entity, BYTES)),
  );
  const values = [0, -1, 1.5, 2 ** 64, Infinity].map((value) => ({ producer_byte_rate: value }));
  const others = [CONNECTIONS, { other: 1 }, { request_percentage: 0 }];
  await alter(
    s,
    'values',
    [...values, ...others].map((each, index) => quotaChange({ user: `${index}` }, each)),
  );
  const ofAddresses = [BYTES, { connection_creation_rate: 2 ** 31 }, { connection_creation_rate: 0.5 }];
  await alter(
    s,
    'addresses',
    ofAddresses.map((each, index) => quotaChange({ ip: `192.0.2.${index}` }, each)),
  );
  const { entity, ops } = quotaChange({ user: 'a', 'client-id': 'b' }, BYTES);
  await alter(s, 'a good value and a bad one', [quotaChange({ user: 'a' }, { ...BYTES, other: 1 })]);
  await checkAll(s, 'what is there');
  await alter(s, 'a quota twice', [{ entity, ops: [...ops, ...ops] }], true);
  await alter(
    s,
    'an entity twice',
    [
      { entity, ops },
      { entity: entity.toReversed(), ops },
    ],
    true,
  );
  await alter(s, 'a type twice', [{ entity: [...entity, ...entity], ops }], true);
  await alter(s, 'a host name', [quotaChange({ ip: 'localhost' }, CONNECTIONS)], true);
  await alter(s, 'not a number', [quotaChange({ user: 'a' }, { request_percentage: NaN })], true);
  await removeAll(s);
});

const describing = inEveryVersion(describeClientQuotasApi, 'each kind of filter', async (s) => {
  await describe(s, 'none');
  const entities = ['a', 'b', null].flatMap((name): Record<string, string | null>[] => [
    { user: name },
    { 'client-id': name },
    { user: 'a', 'client-id': name },
    { user: null, 'client-id': name },
  ]);
  const entries = [
    ...entities.map((entity) => quotaChange(entity, BYTES)),
    ...['192.0.2.1', null].map((ip) => quotaChange({ ip }, CONNECTIONS)),
  ];
  (await s.send(alterClientQuotasApi, { entries })).entries.forEach(succeeded);
  await settle(s);
  const filters: Component[][] = [
    [],
    ...['user', 'client-id', 'ip'].flatMap((type): Component[][] => [
      [[type, EXACT, type === 'ip' ? '192.0.2.1' : 'a']],
      [[type, EXACT, '']],
      [[type, DEFAULT]],
      [[type, ANY]],
    ]),
    [
      ['user', EXACT, 'a'],
      ['client-id', DEFAULT],
    ],
    [
      ['user', ANY],
      ['client-id', EXACT, 'b'],
    ],
    [
      ['user', ANY],
      ['client-id', ANY],
    ],
  ];
  const badFilters: Component[][] = [
    [['group', ANY]],
    [['', ANY]],
    [['user', EXACT]],
    [['user', DEFAULT, 'a']],
    [['user', ANY, 'a']],
    [['user', 9]],
    [
      ['user', ANY],
      ['user', DEFAULT],
    ],
    [
      ['user', ANY],
      ['ip', ANY],
    ],
  ];
  for (const filter of [...filters, ...badFilters]) await describe(s, JSON.stringify(filter), filter);
  for (const filter of filters) await describe(s, `strictly ${JSON.stringify(filter)}`, filter, true);
  await removeAll(s);
});

export const clientQuotaScripts = [altering, refusals, describing];
