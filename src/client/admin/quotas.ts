import { alterClientQuotasApi } from '../../protocol/apis/alter-client-quotas';
import { describeClientQuotasApi, QuotaMatch } from '../../protocol/apis/describe-client-quotas';
import { ErrorCode } from '../../protocol/error-codes';
import type { ClientQuotas, QuotaChange, QuotaEntity, QuotaFilter } from '../api/admin-access';
import { checkNames, invalidArgument, kindOf } from '../arguments';
import type { BrokerLink } from '../cluster/broker-link';
import { checkEntries, checkFlag, checkId, checkIds, checkItems } from './admin-arguments';
import type { Call } from './call';
import { askOne, runErrand, type Refusal } from './errand';
import { untilSpread } from './every-broker';
import { valuesOf } from './outcomes';
import { toAnyBroker, toController } from './routes';

const ENTITY_TYPES = { user: 'user', clientId: 'client-id', ip: 'ip' } as const;
const PARTS = Object.keys(ENTITY_TYPES) as (keyof QuotaEntity)[];

type WireEntity = readonly { readonly entityType: string; readonly entityName: string | null }[];

interface Edits {
  readonly entity: QuotaEntity;
  readonly ops: readonly { readonly key: string; readonly value: number; readonly remove: boolean }[];
}

const partsOf = (entity: QuotaFilter): typeof PARTS => PARTS.filter((part) => part in entity);
const nameOf = ({ entity }: { readonly entity: QuotaEntity }): string =>
  partsOf(entity)
    .map((part) => (entity[part] === null ? `the default ${part}` : `${part} ${JSON.stringify(entity[part])}`))
    .join(' with ');

export async function describeClientQuotas(
  call: Call,
  given: QuotaFilter,
  strictGiven: boolean | undefined,
): Promise<ClientQuotas[]> {
  const filter = checkParts(call.name, given, [null, true]);
  const strict = checkFlag(call.name, 'strict', strictGiven);
  const found = await askOne(call, { doing: 'describe the quotas', route: toAnyBroker }, (link) =>
    quotasAt(link, filter, strict),
  );
  return found.sort((left, right) => (nameOf(left) < nameOf(right) ? -1 : 1));
}

export async function alterClientQuotas(
  call: Call,
  given: readonly QuotaChange[],
  validateOnlyGiven: boolean | undefined,
): Promise<QuotaEntity[]> {
  const changes = checkItems(call.name, 'changes', given, (each) => checkChange(call.name, each), nameOf);
  const validateOnly = checkFlag(call.name, 'validateOnly', validateOnlyGiven);
  const outcomes = await runErrand<Edits, QuotaEntity>(call, changes, {
    doing: 'change the quotas of',
    nameOf,
    route: toController,
    async ask(link, asked) {
      const entries = asked.map(({ entity, ops }) => ({ entity: entityOnWire(entity), ops }));
      const reply = await link.request(alterClientQuotasApi, { entries, validateOnly });
      return reply.entries.map((each) => {
        const entity = entityOf(each.entity);
        return { ...each, name: nameOf({ entity }), value: entity };
      });
    },
  });
  const made = validateOnly ? [] : changes.filter((_, index) => outcomes[index]?.ok);
  if (made.length > 0) await untilSpread(call, (link) => areShownAt(link, made));
  return valuesOf(outcomes);
}

async function areShownAt(link: BrokerLink, changes: readonly Edits[]): Promise<boolean> {
  const only = changes.length === 1 ? changes[0]?.entity : undefined;
  const { errorCode, value: found } = await quotasAt(link, only ?? {}, only !== undefined);
  // A caller that may not look has nothing to wait for.
  if (errorCode !== ErrorCode.NONE) return true;
  const shown = new Map(found.map((each) => [nameOf(each), each.quotas]));
  return changes.every((change) =>
    change.ops.every(({ key, value, remove }) => shown.get(nameOf(change))?.[key] === (remove ? undefined : value)),
  );
}

async function quotasAt(
  link: BrokerLink,
  filter: QuotaFilter,
  strict: boolean,
): Promise<Refusal & { value: ClientQuotas[] }> {
  const components = partsOf(filter).map((part) => {
    const [entityType, wanted] = [ENTITY_TYPES[part], filter[part]];
    if (typeof wanted === 'string') return { entityType, matchType: QuotaMatch.EXACT, match: wanted };
    return { entityType, matchType: wanted === null ? QuotaMatch.DEFAULT : QuotaMatch.ANY, match: null };
  });
  const { entries, ...reply } = await link.request(describeClientQuotasApi, { components, strict });
  const value = (entries ?? []).map(({ entity, values }) => {
    const sorted = values.sort((left, right) => (left.key < right.key ? -1 : 1));
    return { entity: entityOf(entity), quotas: Object.fromEntries(sorted.map((each) => [each.key, each.value])) };
  });
  return { ...reply, value };
}

function entityOnWire(entity: QuotaEntity): WireEntity {
  return partsOf(entity).map((part) => ({ entityType: ENTITY_TYPES[part], entityName: entity[part] ?? null }));
}

function entityOf(wire: WireEntity): QuotaEntity {
  const parts = PARTS.flatMap((part) =>
    wire
      .filter(({ entityType }) => entityType === ENTITY_TYPES[part])
      .map(({ entityName }) => [part, entityName] as const),
  );
  return Object.fromEntries(parts);
}

/** A part that is undefined is refused: taken as left out, a caller's slip would reach another entity. */
function checkParts<Parts extends QuotaFilter>(caller: string, given: Parts, besideNames: readonly unknown[]): Parts {
  checkNames(caller, given, PARTS);
  const parts = partsOf(given).map((part) => {
    const name = given[part];
    return [part, besideNames.includes(name) ? name : checkId(caller, part, name)];
  });
  if ('ip' in given && parts.length > 1) throw invalidArgument(caller, "ip can't be combined with user or clientId.");
  return Object.fromEntries(parts) as Parts;
}

function checkChange(caller: string, given: QuotaChange): Edits {
  checkNames(caller, given, ['entity', 'set', 'delete']);
  const { set = {}, delete: deleted = [] } = given;
  const entity = checkParts(caller, given.entity, [null]);
  if (partsOf(entity).length === 0) throw invalidArgument(caller, 'entity needs a user, a clientId or an ip.');
  const ops = [
    ...checkEntries(caller, 'set', set, '{ producer_byte_rate: 1048576 }').map(([key, value]) => {
      if (Number.isFinite(value) && value > 0) return { key, value, remove: false };
      const got = typeof value === 'number' ? value : kindOf(value);
      throw invalidArgument(caller, `${key} must be a finite number above 0, got ${got}.`);
    }),
    ...checkIds(caller, 'delete', deleted).map((key) => ({ key, value: 0, remove: true })),
  ];
  checkIds(
    caller,
    `the change of ${nameOf({ entity })}`,
    ops.map(({ key }) => key),
  );
  return { entity, ops };
}
