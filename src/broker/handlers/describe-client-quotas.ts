import { ENTITY_FIELDS, entityTypeProblem, IP_STANDS_ALONE } from '../../controller/access/quota-changes';
import { isRefusal, refusal, type Refusal } from '../../controller/controller-api';
import type { QuotaEntity } from '../../metadata/access-image';
import type { ImageSource } from '../../metadata/cluster-image';
import {
  QuotaMatch,
  type DescribeClientQuotasRequest,
  type DescribeClientQuotasResponseInput,
} from '../../protocol/apis/describe-client-quotas';
import { ErrorCode } from '../../protocol/error-codes';
import { clusterRefusal } from '../access-refusals';
import type { Authorizer, Caller } from '../authorization/authorizer';

type Components = DescribeClientQuotasRequest['components'];
/** For each part that an entity must have, its name. Undefined matches any, the default too. */
type EntityFilter = ReadonlyMap<keyof QuotaEntity, string | null | undefined>;

function matchProblem({ matchType, match }: Components[number]): string | undefined {
  if (matchType === QuotaMatch.EXACT) return match === null ? 'An exact match needs a name.' : undefined;
  if (matchType !== QuotaMatch.DEFAULT && matchType !== QuotaMatch.ANY) return `There is no match type ${matchType}.`;
  return match === null ? undefined : 'Only an exact match takes a name.';
}

function filterOf(components: Components): EntityFilter | Refusal {
  const filter = new Map<keyof QuotaEntity, string | null | undefined>();
  for (const component of components) {
    const { entityType, matchType, match } = component;
    const field = ENTITY_FIELDS.get(entityType);
    if (field === undefined) {
      const errorCode = entityType === '' ? ErrorCode.INVALID_REQUEST : ErrorCode.UNSUPPORTED_VERSION;
      return refusal(errorCode, entityTypeProblem(entityType));
    }
    const problem = filter.has(field) ? `The filter names the type ${entityType} twice.` : matchProblem(component);
    if (problem !== undefined) return refusal(ErrorCode.INVALID_REQUEST, problem);
    filter.set(field, matchType === QuotaMatch.ANY ? undefined : match);
  }
  return filter.has('ip') && filter.size > 1 ? refusal(ErrorCode.INVALID_REQUEST, IP_STANDS_ALONE) : filter;
}

function matches(filter: EntityFilter, isStrict: boolean, entity: QuotaEntity): boolean {
  for (const field of ENTITY_FIELDS.values()) {
    const name = entity[field];
    if (!filter.has(field)) {
      if (isStrict && name !== undefined) return false;
    } else if (name === undefined || (filter.get(field) !== undefined && filter.get(field) !== name)) {
      return false;
    }
  }
  return true;
}

function partsOf(entity: QuotaEntity): { entityType: string; entityName: string | null }[] {
  return [...ENTITY_FIELDS].flatMap(([entityType, field]) => {
    const entityName = entity[field];
    return entityName === undefined ? [] : { entityType, entityName };
  });
}

export function handleDescribeClientQuotas(
  { authorizer, cluster }: { authorizer: Authorizer; cluster: ImageSource },
  { components, strict }: DescribeClientQuotasRequest,
  caller: Caller,
): DescribeClientQuotasResponseInput {
  const filter = clusterRefusal(authorizer, caller, 'DESCRIBE_CONFIGS') ?? filterOf(components);
  if (isRefusal(filter)) return { ...filter, entries: null };
  const quotas = cluster.image.access.quotas.filter(({ entity }) => matches(filter, strict, entity));
  return {
    entries: quotas.map(({ entity, values }) => ({
      entity: partsOf(entity),
      values: [...values].map(([key, value]) => ({ key, value })),
    })),
  };
}
