import { afterAll, beforeAll, describe } from 'vitest';
import { syncGroupApi } from '../../../src/protocol/apis/sync-group';
import { Team, until, type JoinOptions, type Mode } from '../../client/suite/groups/team';
import { stagedTest, SUITE_SETTINGS } from '../../client/suite/stage';
import { CLIENT_KINDS, openClient, type Client } from '../clients/client';
import type { Membership } from '../clients/commands';
import type { BrokerProcess } from '../peers/broker-process';
import { startBrokerUnderTest } from '../peers/broker-under-test';

const PEERS = CLIENT_KINDS.filter(({ name }) => name === 'kafka-clients' || name === 'confluent-kafka');

interface Way {
  readonly mode: Mode;
  readonly ours?: JoinOptions;
  readonly theirs: Pick<Membership, 'rebalancing' | 'assignor'>;
}

const WAYS: Record<string, Way> = {
  range: { mode: 'range', theirs: { rebalancing: 'eager' } },
  roundrobin: { mode: 'roundrobin', theirs: { rebalancing: 'round-robin' } },
  'cooperative-sticky': { mode: 'cooperative', theirs: { rebalancing: 'cooperative' } },
  "the broker's uniform": { mode: 'consumer', theirs: { rebalancing: 'by the broker' } },
  "the broker's range": {
    mode: 'consumer',
    ours: { groupRemoteAssignor: 'range' },
    theirs: { rebalancing: 'by the broker', assignor: 'range' },
  },
};

/** A member of either make. */
interface Seat {
  partitions(): number[];
  /** Each as `<partition>@<offset>`. */
  read(): string[];
  revokedCount(): number;
  close(): Promise<unknown>;
}

let broker: BrokerProcess;
const peers = new Map<string, Client>();
const test = stagedTest(() => ({ bootstrapServers: [broker.bootstrapServer] }));

beforeAll(async () => {
  broker = await startBrokerUnderTest({ ...SUITE_SETTINGS, 'group.consumer.session.timeout.ms': 45_000 });
  await Promise.all(PEERS.map(async (kind) => peers.set(kind.name, await openClient(kind, broker.bootstrapServer))));
});

afterAll(async () => {
  await Promise.all([...peers.values()].map((peer) => peer.close()));
  await broker?.close();
});

function ourSeat(team: Team, options: JoinOptions): Seat {
  const player = team.join(options);
  return {
    partitions: () => player.partitions,
    read: () => player.handled,
    revokedCount: () =>
      player.changes.flatMap((change) => change.match(/^(?:revoked|lost) (.*)/)?.[1].split(',') ?? []).length,
    close: () => player.consumer.close(),
  };
}

async function theirSeat(peer: Client, { groupId, topic }: Team, way: Way): Promise<Seat> {
  // Under the consumer protocol they refuse timeouts of their own.
  const pace = way.mode === 'consumer' ? {} : ({ isImpatient: true } as const);
  const member = await peer.subscribe({ group: groupId, topic, ...pace, ...way.theirs });
  return {
    partitions: () => member.partitions,
    read: () => member.records.map(({ partition, offset }) => `${partition}@${offset}`),
    revokedCount: () => member.revoked.length,
    close: member.close,
  };
}

const recordsAt = (offset: number, partitions: number[]) => partitions.map((partition) => `${partition}@${offset}`);

describe.concurrent.each(PEERS)('with $name,', ({ name: peer }) => {
  for (const [assignor, way] of Object.entries(WAYS)) {
    for (const isOursFirst of [true, false]) {
      test(`under ${assignor}, ours joins ${isOursFirst ? 'first' : 'second'}`, async ({ stage, expect }) => {
        const team = await Team.of(stage, way.mode, 4);
        const { proxy, client } = await stage.proxied();
        const seat = async (isOurs: boolean) =>
          isOurs ? ourSeat(team, { client, ...way.ours }) : theirSeat(peers.get(peer)!, team, way);
        const first = await seat(isOursFirst);
        await until(() => first.partitions().length === 4);
        const second = await seat(!isOursFirst);
        await expect.poll(() => [first.partitions().length, second.partitions().length]).toEqual([2, 2]);
        const kept = second.partitions();
        expect([...first.partitions(), ...kept].sort()).toEqual([0, 1, 2, 3]);
        expect(first.revokedCount()).toBe(way.mode === 'range' || way.mode === 'roundrobin' ? 4 : 2);
        if (way.mode !== 'consumer') {
          // The first to join is the leader, and only a leader sends assignments.
          const { protocolName, assignments } = proxy.seen(syncGroupApi).at(-1)!.request;
          expect([protocolName, assignments.length]).toEqual([assignor, isOursFirst ? 2 : 0]);
        }

        await team.write();
        for (const each of [first, second]) {
          await expect.poll(() => each.read().toSorted()).toEqual(recordsAt(0, each.partitions()));
        }
        await first.close();
        await until(() => second.partitions().length === 4);
        await team.write();
        // It goes on from the other's commits. Whether an eager peer repeats its own records is its own affair.
        const expected = new Set([...recordsAt(0, kept), ...recordsAt(1, [0, 1, 2, 3])]);
        await expect.poll(() => new Set(second.read())).toEqual(expected);
        await second.close();
      });
    }
  }
});
