import {
  CODECS,
  type Codec,
  type ConsumerEvent,
  type Delivery,
  type Driver,
  type Membership,
  type OpenDriver,
  type Received,
} from './commands';
import { goProgram, startJavaDriver, startPythonDriver } from '../peers/client-programs';
import { Program } from '../peers/program';
import { openKafkaJs } from './kafkajs-driver';
import { openKcat } from './kcat-driver';
import { programDriver } from './program-driver';

export interface ClientKind {
  readonly name: string;
  readonly open: OpenDriver;
  readonly codecs: readonly Codec[];
  readonly isIdempotentByDefault?: true;
  readonly hasCooperativeRebalancing?: true;
  readonly hasStaticMembers?: true;
  readonly hasConsumerProtocol?: true;
  /** With the consumer protocol its last heartbeat lacks the instance id, so Kafka too keeps it until it times out. */
  readonly cannotLeaveAsStaticMember?: true;
  readonly hasAdmin?: true;
  /** By its own design, until the application tells it to forget the old topic. */
  readonly refusesRecreatedTopics?: true;
  /** Its command line can't tell an empty key or value from a null one. */
  readonly writesEmptyAsNull?: true;
  /** It reads them, but throws when asked to write one. */
  readonly lacksNullHeaderValues?: true;
  /** It has no timer for commits, so one that fails is made up for only after more records. */
  readonly commitsOnlyAfterRecords?: true;
}

const complete = { codecs: CODECS, hasCooperativeRebalancing: true, hasStaticMembers: true } as const;

export const CLIENT_KINDS: readonly ClientKind[] = [
  {
    name: 'kafka-clients',
    open: programDriver(startJavaDriver),
    ...complete,
    hasConsumerProtocol: true,
    hasAdmin: true,
    isIdempotentByDefault: true,
  },
  {
    name: 'confluent-kafka',
    open: programDriver(startPythonDriver),
    ...complete,
    hasConsumerProtocol: true,
    hasAdmin: true,
  },
  { name: 'kcat', open: openKcat, ...complete, writesEmptyAsNull: true },
  {
    name: 'franz-go',
    open: programDriver(async (bootstrapServers) => new Program(await goProgram('driver'), [bootstrapServers])),
    ...complete,
    hasConsumerProtocol: true,
    hasAdmin: true,
    isIdempotentByDefault: true,
    refusesRecreatedTopics: true,
    cannotLeaveAsStaticMember: true,
  },
  {
    name: 'kafkajs',
    open: openKafkaJs,
    codecs: ['none', 'gzip'],
    hasAdmin: true,
    lacksNullHeaderValues: true,
    commitsOnlyAfterRecords: true,
  },
];

/** What one consumer has seen so far. */
export class Consumer {
  readonly records: Received[] = [];
  readonly errors: string[] = [];
  /** Every partition that was taken from it, even if it came back. */
  readonly revoked: number[] = [];
  /** Of its last commit for partition 0 that the broker accepted. Only kafkajs's driver tells. */
  acknowledgedOffset = -1;
  readonly #owned = new Set<number>();

  constructor(readonly close: () => Promise<unknown>) {}

  get partitions(): number[] {
    return [...this.#owned].sort((a, b) => a - b);
  }

  get keys(): (string | null)[] {
    return this.records.map((record) => record.key);
  }

  note(event: ConsumerEvent): void {
    if (event.event === 'record') this.records.push(event.record);
    else if (event.event === 'error') this.errors.push(event.error);
    else if (event.event === 'committed') this.acknowledgedOffset = event.offset;
    else if (event.event === 'assigned') for (const partition of event.partitions) this.#owned.add(partition);
    else this.revoked.push(...event.partitions.filter((partition) => this.#owned.delete(partition)));
  }
}

export interface Client extends Driver {
  /** Of its stream, so far. */
  readonly deliveries: readonly Delivery[];
  subscribe(membership: Membership): Promise<Consumer>;
}

export async function openClient(kind: ClientKind, bootstrapServers: string): Promise<Client> {
  const consumers: Consumer[] = [];
  const deliveries: Delivery[] = [];
  const driver = await kind.open(bootstrapServers, (event) => {
    if (event.event === 'delivery') deliveries.push(event);
    else consumers[event.consumer]?.note(event);
  });
  return {
    ...driver,
    deliveries,
    log: () => [driver.log(), ...consumers.flatMap((consumer) => consumer.errors.slice(-5))].join('\n'),
    async subscribe(membership) {
      const id = consumers.length;
      const consumer = new Consumer(() => driver.call('closeConsumer', { consumer: id }));
      consumers.push(consumer);
      await driver.call('subscribe', { consumer: id, ...membership });
      return consumer;
    },
  };
}
