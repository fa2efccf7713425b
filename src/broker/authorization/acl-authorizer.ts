import type { AccessImage, AclBinding } from '../../metadata/access-image';
import type { Host } from '../../ports/host';
import type { AclOperation, ResourceType } from '../../protocol/acl-codes';
import type { BrokerSettings } from '../settings/broker-settings';
import { AclIndex } from './acl-index';
import type { Authorizer, Caller } from './authorizer';
import { DenialLog } from './denial-log';
import { EVERY_OPERATION, includes } from './operation-sets';

interface AclSource {
  readonly image: { readonly access: Pick<AccessImage, 'acls'> };
}

function withoutZone(address: string): string {
  const zoneStart = address.indexOf('%');
  return zoneStart < 0 ? address : address.slice(0, zoneStart);
}

/** Decides by the ACLs of the current image. It keeps no decision, so a change holds from the next check on. */
export class AclAuthorizer implements Authorizer {
  readonly isEnabled = true;
  private readonly superUsers: ReadonlySet<string>;
  private readonly operationsWithoutAcl: number;
  private readonly denials: DenialLog;
  private indexedAcls: readonly AclBinding[] | undefined;
  /** By resource type, each built when it is first needed. */
  private indexes: (AclIndex | undefined)[] = [];

  constructor(
    settings: Pick<BrokerSettings, 'superUsers' | 'allowEveryoneIfNoAclFound'>,
    private readonly cluster: AclSource,
    host: Pick<Host, 'clock' | 'logger'>,
  ) {
    this.superUsers = new Set(settings.superUsers);
    this.operationsWithoutAcl = settings.allowEveryoneIfNoAclFound ? EVERY_OPERATION : 0;
    this.denials = new DenialLog(host);
  }

  get denialCount(): number {
    return this.denials.count;
  }

  allows(caller: Caller, operation: AclOperation, type: ResourceType, name: string): boolean {
    if (includes(this.operationsOn(caller, type, name), operation)) return true;
    this.denials.add(caller, operation, type, name);
    return false;
  }

  allowsOnAny({ principal, clientHost }: Caller, operation: AclOperation, type: ResourceType): boolean {
    if (this.superUsers.has(principal)) return true;
    const index = this.indexOf(type);
    if (includes(this.operationsWithoutAcl, operation) && !index.coversEveryName) return true;
    return index.allowsOnAny(1 << operation, principal, withoutZone(clientHost));
  }

  operationsOn({ principal, clientHost }: Caller, type: ResourceType, name: string): number {
    if (this.superUsers.has(principal)) return EVERY_OPERATION;
    return this.indexOf(type).operationsOn(name, principal, withoutZone(clientHost)) ?? this.operationsWithoutAcl;
  }

  private indexOf(type: ResourceType): AclIndex {
    const { acls } = this.cluster.image.access;
    if (acls !== this.indexedAcls) {
      this.indexedAcls = acls;
      this.indexes = [];
    }
    return (this.indexes[type] ??= new AclIndex(acls.filter(({ resourceType }) => resourceType === type)));
  }
}
