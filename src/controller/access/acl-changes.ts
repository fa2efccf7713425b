import { quoted } from '../../base/settings/quoted';
import { aclKey, type AclBinding } from '../../metadata/access-image';
import { bindingCodeProblem, filterCodeProblem, matchesAcl, type AclFilter } from '../../metadata/acl-filter';
import { CLUSTER_RESOURCE, PatternType, ResourceType, type AclCodes } from '../../protocol/acl-codes';
import { ErrorCode } from '../../protocol/error-codes';
import { refusal, type Refusal } from '../controller-api';
import { MAX_ITEMS_PER_REQUEST, nameLengthProblem, type AccessEdits } from './access-edits';

/** Of filters with ACLs, in one request. They take one turn of the event loop. */
export const MAX_COMPARISONS = 5_000_000;

const TOO_MANY_MATCHES = refusal(
  ErrorCode.INVALID_REQUEST,
  `One request may delete ${MAX_ITEMS_PER_REQUEST} ACLs at most. This filter deleted none: narrow it, or send it alone.`,
);
const TOO_MANY_FILTERS = refusal(
  ErrorCode.POLICY_VIOLATION,
  'The request has too many filters for the number of ACLs. This one deleted none: send it in another request.',
);

function bindingProblem(acl: AclCodes): string | undefined {
  const { resourceType, resourceName, principal, host } = acl;
  if (resourceType === ResourceType.CLUSTER && resourceName !== CLUSTER_RESOURCE) {
    return `The cluster's name in an ACL is always ${CLUSTER_RESOURCE}.`;
  }
  if (resourceName === '') return 'An ACL needs the name of a resource, or * for all.';
  if (!principal.includes(':')) return `A principal is a type and a name, like User:billing, not ${quoted(principal)}.`;
  return (
    bindingCodeProblem(acl) ??
    nameLengthProblem("A resource's name", resourceName) ??
    nameLengthProblem('A principal', principal) ??
    nameLengthProblem('A host', host)
  );
}

/** One that exists already is no error. */
export function createAcl(edits: AccessEdits, given: AclCodes): Refusal | undefined {
  const problem = bindingProblem(given);
  if (problem !== undefined) return refusal(ErrorCode.INVALID_REQUEST, problem);
  const { resourceType, resourceName, patternType, principal, host, operation, permissionType } = given as AclBinding;
  const acl = { resourceType, resourceName, patternType, principal, host, operation, permissionType };
  return edits.get(aclKey(acl)) ? undefined : edits.put({ kind: 'acl', acl });
}

/** Tools delete by one exact filter for each ACL, and those needn't each see them all. */
function candidateFinder(
  acls: readonly AclBinding[],
  filters: readonly AclFilter[],
): (filter: AclFilter) => readonly AclBinding[] {
  const byName = new Map(filters.map(({ resourceName }) => [resourceName, new Array<AclBinding>()]));
  for (const acl of acls) byName.get(acl.resourceName)?.push(acl);
  return ({ resourceName, patternType }) =>
    resourceName === null || patternType === PatternType.MATCH ? acls : (byName.get(resourceName) ?? []);
}

/** A filter deletes all that it matches, or nothing. */
export function deleteAcls(edits: AccessEdits, filters: readonly AclFilter[]): ({ deleted: AclBinding[] } | Refusal)[] {
  const candidatesOf = candidateFinder(edits.access.acls, filters);
  let comparisons = 0;
  let matches = 0;
  return filters.map((filter) => {
    const problem = filterCodeProblem(filter);
    if (problem !== undefined) return refusal(ErrorCode.INVALID_REQUEST, problem);
    const candidates = candidatesOf(filter);
    if (comparisons + candidates.length > MAX_COMPARISONS) return TOO_MANY_FILTERS;
    comparisons += candidates.length;
    const deleted = candidates.filter((acl) => matchesAcl(filter, acl));
    if (matches + deleted.length > MAX_ITEMS_PER_REQUEST) return TOO_MANY_MATCHES;
    matches += deleted.length;
    for (const acl of deleted) edits.remove(aclKey(acl));
    return { deleted };
  });
}
