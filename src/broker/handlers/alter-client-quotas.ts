import { refusal, type ControllerApi, type QuotaChange } from '../../controller/controller-api';
import type { AlterClientQuotasRequest, AlterClientQuotasResponseInput } from '../../protocol/apis/alter-client-quotas';
import { ErrorCode } from '../../protocol/error-codes';
import { clusterRefusal } from '../access-refusals';
import type { Authorizer, Caller } from '../authorization/authorizer';
import { splitRepeated } from '../repeated-items';

const NAMED_TWICE = refusal(ErrorCode.INVALID_REQUEST, 'The request names this entity more than once.');

/** The order of an entity's parts means nothing, and of two with one type the later counts. */
function normalised({ entity, ops }: QuotaChange): QuotaChange {
  const parts = [...new Map(entity.map((part) => [part.entityType, part])).values()];
  return { entity: parts.sort((left, right) => (left.entityType < right.entityType ? 1 : -1)), ops };
}

export async function handleAlterClientQuotas(
  { authorizer, controller }: { authorizer: Authorizer; controller: Pick<ControllerApi, 'alterQuotas'> },
  { entries, validateOnly }: AlterClientQuotasRequest,
  caller: Caller,
): Promise<AlterClientQuotasResponseInput> {
  const refused = clusterRefusal(authorizer, caller, 'ALTER_CONFIGS');
  if (refused !== undefined) return { entries: entries.map(({ entity }) => ({ entity, ...refused })) };
  const { single, repeated } = splitRepeated(entries.map(normalised), ({ entity }) => JSON.stringify(entity));
  const outcomes = await controller.alterQuotas(single, validateOnly);
  return {
    entries: [
      ...repeated.map(({ entity }) => ({ entity, ...NAMED_TWICE })),
      ...single.map(({ entity }, index) => ({ entity, errorMessage: null, ...outcomes[index] })),
    ],
  };
}
