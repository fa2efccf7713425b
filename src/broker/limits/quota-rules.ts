import { canonicalIp } from '../../base/ip-address';
import type { ClientQuota } from '../../metadata/access-image';
import type { QuotaName } from '../../protocol/quota-kinds';

/** Names that agree up to here share their usage, so that an entry's size has a bound. */
const MAX_KEY_NAME_LENGTH = 256;
const USER_PREFIX = 'User:';

/** A name, null for the default, or undefined where the entity has no such part. */
type Part = string | null | undefined;

export interface Quota {
  readonly perSecond: number;
  /** Clients with the same key share the quota. */
  readonly key: string;
  /** No default is involved. */
  readonly isNamed: boolean;
}

/** The values of one kind of quota, such as `producer_byte_rate`. */
export class QuotaRules {
  private readonly byUser = new Map<Part, Map<Part, number>>();
  private readonly byAddress = new Map<string | null, number>();

  constructor(quotas: readonly ClientQuota[], name: QuotaName) {
    for (const { entity, values } of quotas) {
      const value = values.get(name);
      if (value === undefined) continue;
      const { user, clientId, ip } = entity;
      if (ip === undefined)
        this.byUser.set(user, (this.byUser.get(user) ?? new Map<Part, number>()).set(clientId, value));
      else this.byAddress.set(ip === null ? null : (canonicalIp(ip) ?? ip), value);
    }
  }

  get isEmpty(): boolean {
    return this.byUser.size === 0 && this.byAddress.size === 0;
  }

  /** The user counts before the client id. Of each, its name comes first, then the default, then no mention. */
  ofClient(principal: string, clientId: string): Quota | undefined {
    if (this.byUser.size === 0) return undefined;
    const user = principal.startsWith(USER_PREFIX) ? principal.slice(USER_PREFIX.length) : principal;
    for (const userPart of [user, null, undefined]) {
      const byClientId = this.byUser.get(userPart);
      if (byClientId === undefined) continue;
      for (const clientPart of [clientId, null, undefined]) {
        const perSecond = byClientId.get(clientPart);
        if (perSecond === undefined) continue;
        const key = keyPart(userPart, user) + keyPart(clientPart, clientId);
        return { perSecond, key, isNamed: userPart !== null && clientPart !== null };
      }
    }
    return undefined;
  }

  ofAddress(address: string): Quota | undefined {
    const own = this.byAddress.get(address);
    const perSecond = own ?? this.byAddress.get(null);
    return perSecond === undefined ? undefined : { perSecond, key: address, isNamed: own !== undefined };
  }
}

function keyPart(part: Part, name: string): string {
  if (part === undefined) return '-';
  if (part !== null || name.length <= MAX_KEY_NAME_LENGTH) return `${name.length}:${name}`;
  // Through a buffer, since a slice of a string keeps all of it alive.
  return `+${name.length}:${Buffer.from(name.slice(0, MAX_KEY_NAME_LENGTH)).toString()}`;
}
