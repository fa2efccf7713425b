import type { ImageSource } from '../../metadata/cluster-image';
import { TRANSACTIONS_TOPIC } from '../../protocol/internal-topics';
import { ErrorCode } from '../../protocol/error-codes';
import type { CoordinatorLog } from '../coordinator-log';
import { GrowthBudget } from '../growth-budget';
import { CoordinatorRuntime } from '../runtime/coordinator-runtime';
import type { CoordinatorHost, Outcome } from '../runtime/state-machine';
import { addPartitions, type AddRequest } from './add-partitions';
import type { Need, Rule } from './decision';
import { type EndRequest, endTransaction } from './end-transaction';
import { initProducer, type InitRequest } from './init-producer';
import type { MarkerDelivery } from './marker-delivery';
import type { Producer, Transaction, TransactionRecord } from './transaction';
import { TransactionRecordFormat } from './transaction-record-format';
import type { TransactionSettings } from './transaction-settings';
import { TransactionShard } from './transaction-shard';
import { footprintOf, type TransactionFootprint } from './transaction-table';

/** After this a client is told to ask again. The record may be committed yet. */
const COMMIT_TIMEOUT_MS = 5000;
/** Enough to wait out a completion, abort what was opened right after it, get a producer id, and use that. */
const MAX_DECISIONS_PER_REQUEST = 4;

interface TransactionParts {
  readonly settings: TransactionSettings;
  readonly cluster: ImageSource;
  readonly markers: MarkerDelivery;
  /** `take` gives undefined when there is none to be had now. */
  readonly producerIds: { take(): Promise<number | undefined> };
}

/** A bare error code refuses the whole request. */
type Answer<Reply> = Promise<Reply | ErrorCode>;

/** Coordinates the transactional ids whose partitions of `__transaction_state` this broker leads. */
export class TransactionCoordinator {
  private readonly runtime: CoordinatorRuntime<TransactionRecord, TransactionShard>;
  private readonly budget: GrowthBudget<keyof TransactionFootprint>;

  constructor(
    private readonly parts: TransactionParts,
    private readonly host: CoordinatorHost,
  ) {
    const { settings, cluster } = parts;
    this.budget = new GrowthBudget(
      settings.millraceTransactionsMaxBytes,
      () => this.runtime.loadedStates().map(({ table }) => table.footprint),
      host.logger,
      'Transactions may not grow: lower transactional.id.expiration.ms, or raise millrace.transactions.max.bytes',
    );
    this.runtime = new CoordinatorRuntime(
      {
        topic: TRANSACTIONS_TOPIC,
        format: new TransactionRecordFormat(),
        commitTimeoutMs: COMMIT_TIMEOUT_MS,
        loadBufferBytes: settings.transactionStateLogLoadBufferSize,
        createState: (schedule, shard) => new TransactionShard(parts, schedule, shard, host),
      },
      cluster,
      host,
    );
  }

  /** Call it for each new leader epoch, once the image source shows that epoch. */
  lead(partition: number, log: CoordinatorLog): void {
    this.runtime.lead(partition, log);
  }

  resign(partition: number): void {
    this.runtime.resign(partition);
  }

  imageChanged(): void {
    this.parts.markers.imageChanged();
  }

  /** Answers every request that is waiting. */
  close(): void {
    this.runtime.close();
  }

  async initProducer(transactionalId: string, request: InitRequest): Answer<Producer> {
    if (request.timeoutMs <= 0 || request.timeoutMs > this.parts.settings.transactionMaxTimeoutMs) {
      return ErrorCode.INVALID_TRANSACTION_TIMEOUT;
    }
    return this.decide(transactionalId, (known, circumstances) => initProducer(known, request, circumstances));
  }

  /** One code for each partition. Either all are added or none is. */
  async addPartitions(request: AddRequest): Promise<ErrorCode[]> {
    const { topics } = this.parts.cluster.image;
    const existence = request.partitions.map(({ topic, partition }) => !!topics.get(topic)?.partitions[partition]);
    if (existence.includes(false)) {
      return existence.map((exists) =>
        exists ? ErrorCode.OPERATION_NOT_ATTEMPTED : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
      );
    }
    const answer = await this.decide(request.transactionalId, (known, circumstances) =>
      addPartitions(known, request, circumstances),
    );
    return typeof answer === 'number' ? request.partitions.map(() => answer) : answer;
  }

  /** Answers once the decision is committed. The markers follow. */
  endTransaction(request: EndRequest): Answer<Producer> {
    return this.decide(request.transactionalId, (known, circumstances) =>
      endTransaction(known, request, circumstances),
    );
  }

  describe(transactionalId: string): Answer<Transaction> {
    return this.decide(transactionalId, (known) => ({ reply: known ?? ErrorCode.TRANSACTIONAL_ID_NOT_FOUND }));
  }

  /** A list that silently lacked some ids would mislead, so a partition that isn't ready fails the whole. */
  async list(): Answer<[transactionalId: string, transaction: Transaction][]> {
    const { cluster, settings } = this.parts;
    const partitions = cluster.image.topics.get(TRANSACTIONS_TOPIC)?.partitions ?? [];
    if (partitions.some(({ leader }, index) => leader === settings.brokerId && !this.runtime.leads(index))) {
      return ErrorCode.COORDINATOR_LOAD_IN_PROGRESS;
    }
    const answers = await this.runtime.runOnAll<[string, Transaction][]>(({ table }) => ({ reply: [...table.all] }));
    const failure = answers.find((answer) => typeof answer === 'number' && answer !== ErrorCode.NOT_COORDINATOR);
    return failure ?? answers.flatMap((answer) => (typeof answer === 'number' ? [] : answer));
  }

  /** Applies a rule, and again whenever it has been given what it needed. */
  private async decide<Reply extends object>(transactionalId: string, rule: Rule<Reply>): Answer<Reply> {
    if (transactionalId === '') return ErrorCode.INVALID_REQUEST;
    let unusedProducerId: number | undefined;
    for (let count = 0; count < MAX_DECISIONS_PER_REQUEST; count++) {
      let completer: TransactionShard['completer'] | undefined;
      const reply = await this.runtime.run(transactionalId, (shard) => {
        completer = shard.completer;
        return this.apply(shard, transactionalId, rule, unusedProducerId);
      });
      if (reply === 'producer-id') {
        unusedProducerId = await this.parts.producerIds.take();
        if (unusedProducerId === undefined) return ErrorCode.COORDINATOR_LOAD_IN_PROGRESS;
      } else if (reply !== 'completion') {
        return reply;
      } else if (!(await completer?.wait(transactionalId))) {
        break;
      }
    }
    return ErrorCode.CONCURRENT_TRANSACTIONS;
  }

  private apply<Reply>(
    { table }: TransactionShard,
    transactionalId: string,
    rule: Rule<Reply>,
    unusedProducerId: number | undefined,
  ): Outcome<TransactionRecord, Reply | Need> {
    const known = table.all.get(transactionalId);
    const { next, reply } = rule(known, { nowMs: this.host.clock.nowMs(), unusedProducerId });
    if (next === undefined) return { reply };
    const [before, after] = [footprintOf(transactionalId, known), footprintOf(transactionalId, next)];
    const hasRoom = (kind: keyof TransactionFootprint): boolean =>
      this.budget.hasRoom(kind, after[kind] - before[kind]);
    if (!hasRoom('ids') || !hasRoom('partitions')) {
      return { reply: ErrorCode.COORDINATOR_NOT_AVAILABLE };
    }
    return { write: { records: [{ transactionalId, value: next }] }, reply };
  }
}
