import { canonicalIp } from '../../base/ip-address';
import type { AclBinding } from '../../metadata/access-image';
import { AclPermission, PatternType } from '../../protocol/acl-codes';
import { allowedBy, deniedBy } from './operation-sets';

const WILDCARD = '*';
const EVERYONE = 'User:*';

/** Two sets of operations. */
interface Verdict {
  allowed: number;
  denied: number;
}

/** By principal, and then by host. */
type Verdicts = Map<string, Map<string, Verdict>>;

/** The ACLs of one name or prefix. */
class Pattern {
  /** Of a prefix: the longest other that it starts with. */
  parent: Pattern | undefined;
  readonly acls: AclBinding[] = [];
  /** Made on first use: every change of an ACL brings a new index, and most patterns are never asked. */
  private verdicts: Verdicts | undefined;

  constructor(readonly name: string) {}

  addTo(total: Verdict, principal: string, host: string): void {
    this.verdicts ??= verdictsOf(this.acls);
    addForHost(total, this.verdicts.get(principal), host);
    addForHost(total, this.verdicts.get(EVERYONE), host);
  }
}

function verdictsOf(acls: readonly AclBinding[]): Verdicts {
  const verdicts: Verdicts = new Map();
  for (const { principal, host, operation, permissionType } of acls) {
    const byHost = verdicts.get(principal) ?? new Map<string, Verdict>();
    // ACLs that were written for Kafka have IPv6 addresses in full, and our sockets report the short form.
    const address = canonicalIp(host) ?? host;
    const verdict = byHost.get(address) ?? { allowed: 0, denied: 0 };
    verdicts.set(principal, byHost.set(address, verdict));
    if (permissionType === AclPermission.ALLOW) verdict.allowed |= allowedBy(operation);
    else verdict.denied |= deniedBy(operation);
  }
  return verdicts;
}

function addForHost(total: Verdict, byHost: ReadonlyMap<string, Verdict> | undefined, host: string): void {
  if (byHost === undefined) return;
  const here = byHost.get(host);
  const anywhere = byHost.get(WILDCARD);
  total.allowed |= (here?.allowed ?? 0) | (anywhere?.allowed ?? 0);
  total.denied |= (here?.denied ?? 0) | (anywhere?.denied ?? 0);
}

/** The ACLs of one type of resource. A look-up costs a binary search, and a step for each pattern that covers the name. */
export class AclIndex {
  private readonly literals = new Map<string, Pattern>();
  private readonly wildcard: Pattern | undefined;
  /** Sorted by name. */
  private readonly prefixes: Pattern[];
  private readonly allowingByPrincipal = new Map<string, { pattern: Pattern; allowed: number }[]>();

  constructor(acls: readonly AclBinding[]) {
    const prefixes = new Map<string, Pattern>();
    for (const acl of acls) {
      const patterns = acl.patternType === PatternType.PREFIXED ? prefixes : this.literals;
      const pattern = patterns.get(acl.resourceName) ?? new Pattern(acl.resourceName);
      patterns.set(pattern.name, pattern);
      pattern.acls.push(acl);
      if (acl.permissionType !== AclPermission.ALLOW) continue;
      const allowing = this.allowingByPrincipal.get(acl.principal) ?? [];
      allowing.push({ pattern, allowed: allowedBy(acl.operation) });
      this.allowingByPrincipal.set(acl.principal, allowing);
    }
    this.wildcard = this.literals.get(WILDCARD);
    this.prefixes = [...prefixes.values()].sort((left, right) => (left.name < right.name ? -1 : 1));
    let previous: Pattern | undefined;
    for (const prefix of this.prefixes) {
      prefix.parent = longestCovering(prefix.name, previous);
      previous = prefix;
    }
  }

  get coversEveryName(): boolean {
    return this.wildcard !== undefined;
  }

  /** The set of those that are allowed and not denied. Undefined when no ACL, of any principal, covers the name. */
  operationsOn(name: string, principal: string, host: string): number | undefined {
    return this.operationsOf(this.literals.get(name), this.longestPrefixOf(name), principal, host);
  }

  /** Whether some name has one of these operations. */
  allowsOnAny(operations: number, principal: string, host: string): boolean {
    for (const grantee of [principal, EVERYONE]) {
      for (const { pattern, allowed } of this.allowingByPrincipal.get(grantee) ?? []) {
        if ((allowed & operations) === 0) continue;
        // Under a prefix or the wildcard there is always a name that no narrower pattern denies.
        const literal = this.literals.get(pattern.name) === pattern ? pattern : undefined;
        const prefix = pattern === this.wildcard ? undefined : this.longestPrefixOf(pattern.name);
        if (((this.operationsOf(literal, prefix, principal, host) ?? 0) & operations) !== 0) return true;
      }
    }
    return false;
  }

  private operationsOf(
    literal: Pattern | undefined,
    longestPrefix: Pattern | undefined,
    principal: string,
    host: string,
  ): number | undefined {
    if ((literal ?? longestPrefix ?? this.wildcard) === undefined) return undefined;
    const total = { allowed: 0, denied: 0 };
    literal?.addTo(total, principal, host);
    this.wildcard?.addTo(total, principal, host);
    for (let prefix = longestPrefix; prefix !== undefined; prefix = prefix.parent) prefix.addTo(total, principal, host);
    return total.allowed & ~total.denied;
  }

  private longestPrefixOf(name: string): Pattern | undefined {
    let floor: Pattern | undefined;
    for (let low = 0, high = this.prefixes.length; low < high;) {
      const middle = (low + high) >>> 1;
      const candidate = this.prefixes[middle];
      if (candidate === undefined || candidate.name > name) {
        high = middle;
      } else {
        floor = candidate;
        low = middle + 1;
      }
    }
    return longestCovering(name, floor);
  }
}

/** `floor` is the last prefix that doesn't sort after the name. Every prefix of the name is a prefix of that one too. */
function longestCovering(name: string, floor: Pattern | undefined): Pattern | undefined {
  let prefix = floor;
  while (prefix !== undefined && !name.startsWith(prefix.name)) prefix = prefix.parent;
  return prefix;
}
