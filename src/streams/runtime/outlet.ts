import { groupBy } from '../../base/group-by';
import { Queue } from '../../base/queue';
import type { PartitionOffset } from '../../client/api/common';
import type { Consumer } from '../../client/api/consumer';
import type { Producer, RecordMetadata, RecordSender, Transaction } from '../../client/api/producer';
import type { DirectReader } from '../../client/consumer/direct-reader';
import { deferred, ignore, type Deferred } from '../../client/thenable';
import type { Field } from '../state/byte-strings';
import { NOTES } from '../state/key-spaces';
import type { Output } from '../task/sink';
import { partitionerOf } from '../topology/partitioning';
import type { RuntimeParts } from './parts';
import { changelogsOf, repartitionTopicsOf } from './topics';

const BYTES_PER_SEND = 256 * 1024;
const RECORD_OVERHEAD_BYTES = 100;
/** Processing waits while more than this is unacknowledged. */
const MAX_UNACKNOWLEDGED_BYTES = 8 * 1024 * 1024;
const ABORT_TIMEOUT_MS = 2000;

interface OpenTransaction {
  readonly handle: Promise<Transaction<Field, Field>>;
  readonly work: Deferred;
  readonly ended: Promise<void>;
}

/**
 * Without a transaction a commit can end between any two of a changelog's records. In this order a replay may count a
 * record twice, but loses none: the values, then the event time that makes their records late, and last the deletions,
 * such as of the sessions that one of those values has absorbed.
 */
function inStages(changes: readonly Output[]): Output[][] {
  const [values, notes, deletions]: [Output[], Output[], Output[]] = [[], [], []];
  for (const change of changes) {
    if (change.value === null) deletions.push(change);
    else (change.key?.[0] === NOTES.charCodeAt(0) ? notes : values).push(change);
  }
  return [values, notes, deletions].filter((stage) => stage.length > 0);
}

/** What the tasks send, up to each commit. After a failure it is of no more use, and nor is what they hold in memory. */
export class Outlet {
  /** Since the last commit. */
  hasOutput = false;
  /** One past our last record, by changelog and partition. */
  readonly changelogEnds: ReadonlyMap<string, Map<number, number>>;
  failure: { readonly error: unknown } | undefined;
  private readonly producer: Producer;
  private unsent: Output[] = [];
  /** Without a transaction, the changelogs' records wait here until the output is stored. */
  private readonly changes: Output[] = [];
  private readonly sends = new Queue<{ readonly bytes: number; readonly settled: Promise<void> }>();
  private unacknowledgedBytes = 0;
  private transaction: OpenTransaction | undefined;

  /** With an id, each commit is a transaction. A later outlet of the same id fences this one. */
  constructor(
    { client, settings, topology }: RuntimeParts,
    private readonly transactionalId: string | undefined,
    private readonly onFailure: () => void,
  ) {
    const partitioner = partitionerOf(topology, settings.applicationId);
    const changelogs = changelogsOf(topology, settings.applicationId);
    this.producer = client.writer(
      { ...settings.producer, partitioner, acks: 'all', enableIdempotence: true, transactionalId },
      new Set([...changelogs, ...repartitionTopicsOf(topology, settings.applicationId)]),
    );
    this.changelogEnds = new Map(changelogs.map((topic) => [topic, new Map()]));
  }

  get unsentCount(): number {
    return this.unsent.length;
  }

  readonly send = (output: Output): void => {
    if (this.failure !== undefined) return;
    this.hasOutput = true;
    const mustWait = this.transactionalId === undefined && this.changelogEnds.has(output.topic);
    (mustWait ? this.changes : this.unsent).push(output);
  };

  /** Ends whatever an earlier producer of this id left open. */
  async start(): Promise<void> {
    if (this.transactionalId !== undefined) await this.producer.transaction(ignore);
  }

  check(): void {
    if (this.failure !== undefined) throw this.failure.error;
  }

  /** Hands all to the producer, and waits while that has too much. */
  async push(): Promise<void> {
    const { unsent } = this;
    if (unsent.length === 0) return;
    this.unsent = [];
    const sender = this.transactionalId === undefined ? this.producer : await this.begin().handle;
    let [start, bytes] = [0, 0];
    for (const [index, { key, value, headers }] of unsent.entries()) {
      bytes += (key?.length ?? 0) + (value?.length ?? 0) + RECORD_OVERHEAD_BYTES;
      if (headers !== undefined) for (const header of headers) bytes += header.value?.length ?? 0;
      if (bytes < BYTES_PER_SEND && index < unsent.length - 1) continue;
      this.sendNow(sender, unsent.slice(start, index + 1), bytes);
      [start, bytes] = [index + 1, 0];
      await this.acknowledgedDownTo(MAX_UNACKNOWLEDGED_BYTES);
    }
  }

  /** The offsets count only once all that was sent is stored. */
  async commit(reader: DirectReader, offsets: readonly PartitionOffset[]): Promise<void> {
    await this.push();
    if (this.transactionalId === undefined) {
      await this.drain();
      // A store may note that a result is out, as of a closed window. A replay would then not give it again.
      // So each changelog follows all that its step has fed: the output, and the stores further down.
      const changes = groupBy(this.changes.splice(0), ({ topic }) => topic);
      for (const topic of [...this.changelogEnds.keys()].reverse()) {
        for (const stage of inStages(changes.get(topic) ?? [])) {
          this.unsent = stage;
          await this.push();
          await this.drain();
        }
      }
      await reader.commit(offsets);
    } else {
      const { handle, work, ended } = this.begin();
      // The group refuses the offsets of a member that it has replaced, and that is what stops a zombie's transaction.
      (await handle).sendOffsets(reader as unknown as Consumer, { offsets }).catch(ignore);
      work.resolve();
      await ended;
      await this.acknowledgedDownTo(0);
      this.transaction = undefined;
    }
    this.hasOutput = false;
  }

  /** Aborts an open transaction. Never rejects. */
  async close(): Promise<void> {
    this.failure ??= { error: new Error('The output is closed.') };
    this.transaction?.work.reject(this.failure.error);
    await this.producer.close({ timeoutMs: this.transaction === undefined ? 0 : ABORT_TIMEOUT_MS });
  }

  private async drain(): Promise<void> {
    await this.producer.flush();
    await this.acknowledgedDownTo(0);
  }

  private begin(): OpenTransaction {
    this.check();
    if (this.transaction !== undefined) return this.transaction;
    const [handle, work] = [deferred<Transaction<Field, Field>>(), deferred()];
    const ended = this.producer.transaction((transaction) => {
      handle.resolve(transaction);
      return work.promise;
    });
    work.promise.catch(ignore);
    ended.catch((error: unknown) => {
      handle.reject(error);
      this.fail(error);
    });
    return (this.transaction = { handle: handle.promise, work, ended });
  }

  private sendNow(sender: RecordSender<Field, Field>, outputs: readonly Output[], bytes: number): void {
    this.check();
    this.unacknowledgedBytes += bytes;
    this.sends.push({ bytes, settled: sender.sendBatch(outputs).then(this.noteStored, this.fail) });
  }

  private async acknowledgedDownTo(bytes: number): Promise<void> {
    while (this.unacknowledgedBytes > bytes) {
      const oldest = this.sends.shift();
      await oldest?.settled;
      this.unacknowledgedBytes -= oldest?.bytes ?? 0;
    }
    this.check();
  }

  /** A retry that the broker knew for a repeat may have no offset. An earlier one only makes a restore longer. */
  private readonly noteStored = (stored: readonly RecordMetadata[]): void => {
    for (const { topic, partition, offset } of stored) {
      const ends = this.changelogEnds.get(topic);
      if (ends !== undefined && offset >= (ends.get(partition) ?? 0)) ends.set(partition, offset + 1);
    }
  };

  private readonly fail = (error: unknown): void => {
    this.failure ??= { error };
    this.onFailure();
  };
}
