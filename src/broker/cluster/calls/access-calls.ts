import type { CredentialChange, QuotaChange, Refusal } from '../../../controller/controller-api';
import type { AclBinding } from '../../../metadata/access-image';
import { isBinding, type AclFilter } from '../../../metadata/acl-filter';
import type { AclCodes } from '../../../protocol/acl-codes';
import {
  alterCredentialsCallApi,
  alterQuotasCallApi,
  createAclsCallApi,
  deleteAclsCallApi,
} from '../../../protocol/internal/access-calls';
import { ADMIN } from './admin-calls';
import { callOf, onePer, refusalOf } from './controller-call';

type Verdicts = (Refusal | undefined)[];

function encodeVerdicts(results: Verdicts): { results: Partial<Refusal>[] } {
  return { results: results.map((result) => result ?? {}) };
}

export const createAclsCall = callOf(createAclsCallApi)<{ acls: readonly AclCodes[] }, Verdicts>({
  ...ADMIN,
  run: (controller, { acls }) => controller.createAcls(acls),
  refuse: (refused, { acls }) => acls.map(() => refused),
  decodeInput: (wire) => wire,
  encodeOutput: encodeVerdicts,
  decodeOutput: ({ results }, { acls }) => onePer(acls, results.map(refusalOf)),
});

export const deleteAclsCall = callOf(deleteAclsCallApi)<
  { filters: readonly AclFilter[] },
  ({ readonly deleted: readonly AclBinding[] } | Refusal)[]
>({
  ...ADMIN,
  run: (controller, { filters }) => controller.deleteAcls(filters),
  refuse: (refused, { filters }) => filters.map(() => refused),
  decodeInput: (wire) => wire,
  encodeOutput: (results) => ({ results }),
  decodeOutput: ({ results }, { filters }) =>
    onePer(
      filters,
      results.map((result) => refusalOf(result) ?? { deleted: result.deleted.filter(isBinding) }),
    ),
});

export const alterCredentialsCall = callOf(alterCredentialsCallApi)<{ changes: readonly CredentialChange[] }, Verdicts>(
  {
    ...ADMIN,
    run: (controller, { changes }) => controller.alterCredentials(changes),
    refuse: (refused, { changes }) => changes.map(() => refused),
    decodeInput: (wire) => wire,
    encodeOutput: encodeVerdicts,
    decodeOutput: ({ results }, { changes }) => onePer(changes, results.map(refusalOf)),
  },
);

export const alterQuotasCall = callOf(alterQuotasCallApi)<
  { changes: readonly QuotaChange[]; validateOnly: boolean },
  Verdicts
>({
  ...ADMIN,
  run: (controller, { changes, validateOnly }) => controller.alterQuotas(changes, validateOnly),
  refuse: (refused, { changes }) => changes.map(() => refused),
  decodeInput: (wire) => wire,
  encodeOutput: encodeVerdicts,
  decodeOutput: ({ results }, { changes }) => onePer(changes, results.map(refusalOf)),
});
