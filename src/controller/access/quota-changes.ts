import { canonicalIp } from '../../base/ip-address';
import { quoted } from '../../base/settings/quoted';
import { findSetting } from '../../base/settings/setting-table';
import { quotaKey, type QuotaEntity } from '../../metadata/access-image';
import { ErrorCode } from '../../protocol/error-codes';
import { quotasOf } from '../../protocol/quota-kinds';
import { refusal, type QuotaChange, type Refusal } from '../controller-api';
import { nameLengthProblem, type AccessEdits } from './access-edits';

/** By the types' names in requests. */
export const ENTITY_FIELDS: ReadonlyMap<string, keyof QuotaEntity> = new Map([
  ['user', 'user'],
  ['client-id', 'clientId'],
  ['ip', 'ip'],
]);

export const IP_STANDS_ALONE = "An ip can't be combined with a user or a client-id.";

export function entityTypeProblem(entityType: string): string {
  return `An entity's type is user, client-id or ip, not ${quoted(entityType)}.`;
}

/** A string is the problem. */
function entityOf(parts: QuotaChange['entity']): QuotaEntity | string {
  const entity: { -readonly [Field in keyof QuotaEntity]: QuotaEntity[Field] } = {};
  if (parts.length === 0) return 'An entity needs a user, a client-id or an ip.';
  for (const { entityType, entityName } of parts) {
    const field = ENTITY_FIELDS.get(entityType);
    if (field === undefined) return entityTypeProblem(entityType);
    if (entityName === '') return "An entity's name can't be empty. For the default, it is null.";
    const problem = nameLengthProblem("An entity's name", entityName ?? '');
    if (problem !== undefined) return problem;
    entity[field] = entityName;
  }
  if (entity.ip === undefined) return entity;
  if (Object.keys(entity).length > 1) return IP_STANDS_ALONE;
  const isAddress = entity.ip === null || canonicalIp(entity.ip) !== undefined;
  return isAddress ? entity : `An ip must be an IPv4 or IPv6 address, not ${quoted(entity.ip ?? '')}.`;
}

function valueProblem(entity: QuotaEntity, key: string, value: number): string | undefined {
  const holder = entity.ip === undefined ? 'A user or a client-id' : 'An ip';
  const ranges = quotasOf(entity);
  const range = findSetting(ranges, key);
  if (range === undefined) return `${holder} has no quota ${quoted(key)}, only ${Object.keys(ranges).join(', ')}.`;
  if (!(value > 0)) return `The quota ${key} must be above 0, not ${value}.`;
  if (value > range.max) return `The quota ${key} may be ${range.max} at most, not ${value}.`;
  return range.isWhole && !Number.isInteger(value) ? `The quota ${key} must be whole, not ${value}.` : undefined;
}

/** Makes all of the entity's changes, or none. Returns the problem if the request is at fault. */
function alterQuota(edits: AccessEdits, entity: QuotaEntity, ops: QuotaChange['ops']): Refusal | string | undefined {
  if (new Set(ops.map(({ key }) => key)).size < ops.length) return 'The request names a quota of this entity twice.';
  const stored = edits.get(quotaKey(entity));
  const values = new Map(stored?.kind === 'quota' ? stored.quota.values : []);
  let hasChanged = false;
  for (const { key, value, remove } of ops) {
    const problem = remove ? undefined : valueProblem(entity, key, value);
    if (problem !== undefined) return problem;
    hasChanged ||= values.get(key) !== (remove ? undefined : value);
    if (remove) values.delete(key);
    else values.set(key, value);
  }
  if (values.size === 0) edits.remove(quotaKey(entity));
  return hasChanged && values.size > 0 ? edits.put({ kind: 'quota', quota: { entity, values } }) : undefined;
}

export function alterQuotas(edits: AccessEdits, changes: readonly QuotaChange[]): (Refusal | undefined)[] {
  return changes.map(({ entity: parts, ops }) => {
    const entity = entityOf(parts);
    const outcome = typeof entity === 'string' ? entity : alterQuota(edits, entity, ops);
    return typeof outcome === 'string' ? refusal(ErrorCode.INVALID_REQUEST, outcome) : outcome;
  });
}
