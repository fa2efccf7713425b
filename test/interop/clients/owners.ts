import { expect } from 'vitest';
import type { Consumer } from './client';
import type { Scene } from './scenario';
import { eventually, keysOf, numberedMessages } from './stage';

/** Waits until the members have these many partitions each, and no partition has two of them. */
export function expectShares(members: readonly Consumer[], shares: readonly number[]): Promise<void> {
  return eventually(() => {
    expect(members.map(({ partitions }) => partitions.length)).toEqual(shares);
    const owned = members.flatMap(({ partitions }) => partitions);
    expect([...new Set(owned)]).toEqual(owned);
  });
}

export const RECORDS_PER_ROUND = 3;

/** Writes to every partition that they own. Each record must reach its partition's owner, once, and no one else. */
export async function expectOwnersToRead(
  { client, topic }: Pick<Scene, 'client' | 'topic'>,
  round: string,
  members: readonly Consumer[],
): Promise<void> {
  const messagesFor = (partition: number) => numberedMessages(`${round}-${partition}`, RECORDS_PER_ROUND);
  for (const partition of members.flatMap(({ partitions }) => partitions)) {
    await client.call('produce', { topic, partition, messages: messagesFor(partition) });
  }
  await eventually(() => {
    for (const member of members) {
      const read = member.keys.filter((key) => key?.startsWith(round));
      expect(read.sort()).toEqual(keysOf(member.partitions.flatMap(messagesFor)));
    }
  });
}
