import type { Timer } from '../../ports/clock';
import { ErrorCode } from '../../protocol/error-codes';
import { type Footprint, MEMBER_BYTES } from '../footprint';
import type { Protocols } from './protocol-selection';

/** What a member says of itself each time it joins. */
export interface Profile {
  readonly clientId: string;
  readonly clientHost: string;
  readonly sessionTimeoutMs: number;
  readonly rebalanceTimeoutMs: number;
  readonly protocols: Protocols;
}

export interface Member {
  readonly id: string;
  /** Set for a static member. */
  readonly instanceId: string | null;
  /** Changed only through the roster, which counts what is in it. */
  profile: Profile;
  assignment: Buffer;
  session?: Timer;
}

export interface MemberIdentity {
  readonly memberId: string;
  readonly groupInstanceId: string | null;
}

export function sizeOfMember({ instanceId, profile }: Pick<Member, 'instanceId' | 'profile'>): number {
  let sizeBytes = (instanceId?.length ?? 0) + profile.clientId.length;
  for (const [name, metadata] of profile.protocols) sizeBytes += name.length + metadata.length;
  return sizeBytes;
}

/** A group's members, indexed so that no request has to look at all of them. */
export class Roster implements Iterable<Member> {
  private readonly byId = new Map<string, Member>();
  private readonly byInstanceId = new Map<string, Member>();
  private readonly supportersByProtocol = new Map<string, number>();
  private totalBytes = 0;

  constructor(private readonly footprint: Footprint) {}

  get size(): number {
    return this.byId.size;
  }

  get sizeBytes(): number {
    return this.totalBytes;
  }

  [Symbol.iterator](): Iterator<Member> {
    return this.byId.values();
  }

  get(memberId: string): Member | undefined {
    return this.byId.get(memberId);
  }

  getStatic(instanceId: string | null): Member | undefined {
    return instanceId === null ? undefined : this.byInstanceId.get(instanceId);
  }

  /** An instance id belongs to the process that joined with it last, and the ones before it are fenced. */
  identify({ memberId, groupInstanceId }: MemberIdentity): Member | ErrorCode {
    const member = groupInstanceId === null ? this.get(memberId) : this.getStatic(groupInstanceId);
    if (member === undefined) return ErrorCode.UNKNOWN_MEMBER_ID;
    return member.id === memberId ? member : ErrorCode.FENCED_INSTANCE_ID;
  }

  allSupportOneOf(protocols: Protocols): boolean {
    return [...protocols.keys()].some((name) => (this.supportersByProtocol.get(name) ?? 0) === this.size);
  }

  add(id: string, instanceId: string | null, profile: Profile): Member {
    const member: Member = { id, instanceId, profile, assignment: Buffer.alloc(0) };
    this.byId.set(id, member);
    if (instanceId !== null) this.byInstanceId.set(instanceId, member);
    this.count(member, 1);
    return member;
  }

  update(member: Member, profile: Profile): void {
    this.count(member, -1);
    member.profile = profile;
    this.count(member, 1);
  }

  remove(member: Member): void {
    member.session?.cancel();
    this.byId.delete(member.id);
    if (member.instanceId !== null) this.byInstanceId.delete(member.instanceId);
    this.count(member, -1);
  }

  private count(member: Member, sign: 1 | -1): void {
    const sizeBytes = sizeOfMember(member);
    this.totalBytes += sign * sizeBytes;
    this.footprint.members += sign * (MEMBER_BYTES + sizeBytes);
    for (const name of member.profile.protocols.keys()) {
      const supporters = (this.supportersByProtocol.get(name) ?? 0) + sign;
      if (supporters === 0) this.supportersByProtocol.delete(name);
      else this.supportersByProtocol.set(name, supporters);
    }
  }
}
