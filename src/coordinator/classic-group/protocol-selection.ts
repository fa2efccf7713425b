import { required } from '../../base/assert';

/** A member's metadata by protocol name, its favourite first. */
export type Protocols = ReadonlyMap<string, Buffer>;

export function protocolsOf(offered: readonly { name: string; metadata: Buffer }[]): Protocols {
  const protocols = new Map<string, Buffer>();
  for (const { name, metadata } of offered) if (!protocols.has(name)) protocols.set(name, metadata);
  return protocols;
}

export function areSameProtocols(left: Protocols, right: Protocols): boolean {
  const others = [...right];
  return (
    left.size === right.size &&
    [...left].every(([name, metadata], index) => others[index]?.[0] === name && others[index][1].equals(metadata))
  );
}

/**
 * Each member votes for its favourite among the protocols that all support. A tie goes by name, so that the order in
 * which members joined can't change the result.
 */
export function selectProtocol(members: readonly Protocols[]): string {
  const votes = new Map<string, number>();
  for (const name of required(members[0], 'a voter').keys()) {
    if (members.every((protocols) => protocols.has(name))) votes.set(name, 0);
  }
  for (const protocols of members) {
    const favourite = required(
      [...protocols.keys()].find((name) => votes.has(name)),
      'a protocol that all members support',
    );
    votes.set(favourite, (votes.get(favourite) ?? 0) + 1);
  }
  return [...votes].reduce((best, next) =>
    next[1] > best[1] || (next[1] === best[1] && next[0] < best[0]) ? next : best,
  )[0];
}
