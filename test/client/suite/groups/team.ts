import { vi } from 'vitest';
import { deferred } from '../../../../src/client/thenable';
import type {
  Client,
  Consumer,
  ConsumerOptions,
  ConsumerRecord,
  HandlerContext,
  TopicPartition,
} from '../../../../src/entry/client';
import { uniqueName, type Stage } from '../stage';
import { knownEverywhere } from './meddling';

/** The ways to run a group. Heartbeats are quick, so that rounds are, but sessions are long. */
export const MODES = {
  range: { partitionAssignmentStrategy: ['range'], heartbeatIntervalMs: 100 },
  roundrobin: { partitionAssignmentStrategy: ['roundrobin'], heartbeatIntervalMs: 100 },
  cooperative: { heartbeatIntervalMs: 100 },
  consumer: { groupProtocol: 'consumer' },
} as const satisfies Record<string, ConsumerOptions>;

export type Mode = keyof typeof MODES;

/** One of each protocol, both incremental. */
export const PROTOCOLS = ['cooperative', 'consumer'] as const;

export type Handler = (record: ConsumerRecord, context: HandlerContext) => unknown;
export type JoinOptions = ConsumerOptions & { client?: Client; handler?: Handler };

const indexes = (partitions: readonly TopicPartition[]) => partitions.map(({ partition }) => partition);

export const until = (holds: () => unknown) => vi.waitUntil(holds, { timeout: 30_000, interval: 10 });

/** Holds up whatever passes it, until it is opened. */
export class Gate {
  arrivals = 0;
  readonly #opened = deferred();

  readonly pass = async (): Promise<undefined> => {
    this.arrivals++;
    await this.#opened.promise;
  };

  readonly open = () => this.#opened.resolve();
  readonly reached = (count = 1) => until(() => this.arrivals >= count);
}

/** A running consumer, and what it has seen. */
export class Player {
  readonly consumer: Consumer;
  /** `<partition>@<offset>`, as each handler starts. */
  readonly handled: string[] = [];
  /** Such as `assigned 0,1`. */
  readonly changes: string[] = [];
  /** The error that ended it, if one did. */
  readonly ended: Promise<unknown>;

  constructor(client: Client, { handler, ...options }: Omit<JoinOptions, 'client'>) {
    const noting =
      (change: string, callback: ConsumerOptions['onPartitionsLost']) => (partitions: readonly TopicPartition[]) => {
        this.changes.push(`${change} ${indexes(partitions).join()}`);
        return callback?.(partitions);
      };
    this.consumer = client.consumer({
      ...options,
      onPartitionsAssigned: noting('assigned', options.onPartitionsAssigned),
      onPartitionsRevoked: noting('revoked', options.onPartitionsRevoked),
      onPartitionsLost: noting('lost', options.onPartitionsLost),
    });
    const running = this.consumer.run((record, context) => {
      this.handled.push(`${record.partition}@${record.offset}`);
      return handler?.(record, context);
    });
    this.ended = running.catch((error: unknown) => error);
  }

  get partitions(): number[] {
    return indexes(this.consumer.assignment());
  }

  hasHandled(...records: string[]) {
    return until(() => records.every((record) => this.handled.includes(record)));
  }

  hasSeen(change: string, count = 1) {
    return until(() => this.changes.filter((each) => each.startsWith(change)).length >= count);
  }
}

/** A new group on a new topic. Nothing is committed on a timer unless a test asks. */
export class Team {
  readonly #producer;

  constructor(
    private readonly stage: Stage,
    readonly mode: Mode,
    readonly topic: string,
    private readonly partitionCount: number,
    readonly groupId = uniqueName('group'),
  ) {
    this.#producer = stage.client.producer();
  }

  static async of(stage: Stage, mode: Mode, partitionCount = 1): Promise<Team> {
    const team = new Team(stage, mode, await stage.topic(partitionCount), partitionCount);
    await knownEverywhere(stage, team.topic);
    return team;
  }

  get options(): ConsumerOptions {
    const { groupId, topic, mode } = this;
    const pace = { autoCommitIntervalMs: 600_000, fetchMaxWaitMs: 100 };
    return { ...MODES[mode], ...pace, groupId, topics: [topic], autoOffsetReset: 'earliest' };
  }

  join({ client = this.stage.client, ...options }: JoinOptions = {}): Player {
    return new Player(client, { ...this.options, ...options });
  }

  async joined(options: JoinOptions = {}): Promise<Player> {
    const player = this.join(options);
    await player.consumer.ready();
    return player;
  }

  /** One record to each. */
  write(partitions = Array.from({ length: this.partitionCount }, (_, index) => index)) {
    return this.#producer.sendBatch(partitions.map((partition) => ({ topic: this.topic, partition, value: 'v' })));
  }

  /** By partition. */
  async committed(): Promise<Record<number, number>> {
    const { groupId, topic, partitionCount } = this;
    const partitions = Array.from({ length: partitionCount }, (_, partition) => ({ topic, partition }));
    const outsider = this.stage.client.consumer({ groupId, partitions: [], enableAutoCommit: false });
    const offsets = await outsider.committed(partitions).finally(() => outsider.close());
    return Object.fromEntries(offsets.map(({ partition, offset }) => [partition, offset]));
  }
}

/** Until they have these many partitions, in any order, and all know where to start. */
export async function shared(players: readonly Player[], sizes: readonly number[]): Promise<void> {
  await until(
    () =>
      players.every(({ consumer }) => consumer.health().state === 'running') &&
      String(players.map(({ partitions }) => partitions.length).sort()) === String(sizes.toSorted()),
  );
  await Promise.all(players.map(({ consumer }) => consumer.ready()));
}

export const loudEntries = ({ logger }: Stage) => logger.entries.filter(({ level }) => level !== 'debug');
