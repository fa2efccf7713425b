import { createAclsApi } from '../../protocol/apis/create-acls';
import { deleteAclsApi } from '../../protocol/apis/delete-acls';
import { describeAclsApi } from '../../protocol/apis/describe-acls';
import { ErrorCode } from '../../protocol/error-codes';
import type { Acl, AclFilter, DeletedAcls, NewAcl } from '../api/admin-access';
import { invalidArgument } from '../arguments';
import type { BrokerLink } from '../cluster/broker-link';
import {
  ACL_FIELDS,
  aclFilterOnWire,
  aclOf,
  aclOnWire,
  checkAcl,
  checkAclFilter,
  compareAcls,
  nameOfAcl,
} from './acl-fields';
import { checkItems } from './admin-arguments';
import type { Call } from './call';
import { askOne, runErrand, type Refusal } from './errand';
import { untilSpread } from './every-broker';
import { successesOf, valuesOf } from './outcomes';
import { toAnyBroker, toController } from './routes';

export async function describeAcls(call: Call, given: AclFilter): Promise<Acl[]> {
  const filter = checkAclFilter(call.name, given);
  const acls = await askOne(call, { doing: 'describe the ACLs', route: toAnyBroker }, (link) => aclsAt(link, filter));
  return acls.sort(compareAcls);
}

export async function createAcls(call: Call, given: readonly NewAcl[]): Promise<Acl[]> {
  const acls = checkItems(call.name, 'acls', given, (each) => checkAcl(call.name, each), nameOfAcl);
  const outcomes = await runErrand<Acl, Acl>(call, acls, {
    doing: 'create the ACL',
    nameOf: nameOfAcl,
    route: toController,
    async ask(link, asked) {
      const creations = asked.map(aclOnWire).map((each) => ({ ...each, resourcePatternType: each.patternType }));
      const { results } = await link.request(createAclsApi, { creations });
      return asked.flatMap((acl, index) => {
        const result = results[index];
        return result ? { ...result, name: nameOfAcl(acl), value: acl } : [];
      });
    },
  });
  await untilShown(call, successesOf(outcomes), true);
  return valuesOf(outcomes);
}

export async function deleteAcls(call: Call, given: readonly AclFilter[]): Promise<DeletedAcls[]> {
  const check = (each: AclFilter): AclFilter => {
    const filter = checkAclFilter(call.name, each);
    if (Object.keys(filter).length > 0) return filter;
    throw invalidArgument(call.name, 'an empty filter is refused. To delete every ACL, pass what describeAcls gives.');
  };
  const filters = checkItems(call.name, 'filters', given, check, nameOfAcl);
  const outcomes = await runErrand<AclFilter, DeletedAcls>(call, filters, {
    doing: 'delete the ACLs that',
    nameOf: nameOfAcl,
    route: toController,
    async ask(link, asked) {
      const { filterResults } = await link.request(deleteAclsApi, { filters: asked.map(aclFilterOnWire) });
      return asked.flatMap((filter, index) => {
        const result = filterResults[index];
        if (result === undefined) return [];
        const { errorCode, errorMessage } =
          [result, ...result.matchingAcls].find((each) => each.errorCode !== ErrorCode.NONE) ?? result;
        const acls = result.matchingAcls.map(aclOf).sort(compareAcls);
        return { name: nameOfAcl(filter), errorCode, errorMessage, value: { filter, acls } };
      });
    },
  });
  const deleted = successesOf(outcomes).flatMap(({ acls }) => acls);
  await untilShown(call, deleted, false);
  return valuesOf(outcomes);
}

async function aclsAt(link: BrokerLink, filter: AclFilter): Promise<Refusal & { value: Acl[] }> {
  const { resources, ...reply } = await link.request(describeAclsApi, aclFilterOnWire(filter));
  return { ...reply, value: resources.flatMap((each) => each.acls.map((entry) => aclOf({ ...each, ...entry }))) };
}

/** A request has one filter, so it is made of what all these have in common. */
async function untilShown(call: Call, acls: readonly Acl[], areThere: boolean): Promise<void> {
  const [first] = acls;
  if (first === undefined) return;
  const shared = ACL_FIELDS.filter(
    (field) => first[field] !== 'unknown' && acls.every((acl) => acl[field] === first[field]),
  );
  const filter: AclFilter = Object.fromEntries(shared.map((field) => [field, first[field]]));
  await untilSpread(call, async (link) => {
    const { errorCode, value } = await aclsAt(link, filter);
    const shown = new Set(value.map(nameOfAcl));
    // The change itself may have taken away the caller's right to look.
    return errorCode !== ErrorCode.NONE || acls.every((acl) => shown.has(nameOfAcl(acl)) === areThere);
  });
}
