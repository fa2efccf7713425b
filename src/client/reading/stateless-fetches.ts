import { required } from '../../base/assert';
import type { ClientHost } from '../../ports/host';
import { ErrorCode } from '../../protocol/error-codes';
import type { ConsumerRecord } from '../api/common';
import type { FetchOptions, FetchResult } from '../api/reading';
import { checkChoice, checkPartition, checkWait, checkWhole, MAX_INT32 } from '../arguments';
import { brokerError } from '../client-error';
import { closingAtOnce, type Closing } from '../closing';
import { askLeaders } from '../cluster/ask-leaders';
import type { BrokerLink } from '../cluster/broker-link';
import { Cluster } from '../cluster/cluster';
import { fetchFrom, type FetchedPartition, type FetchLimits, type Wanted } from '../consumer/fetching/fetch-call';
import { RecordStream } from '../consumer/fetching/record-stream';
import { decoderOf } from '../consumer/handing/decoding';
import { MAX_FETCH_BYTES, type FetchSettings } from '../settings/consumer-settings';
import { deferred, ignore } from '../thenable';

const CALLER = 'client.fetch';
const OPTION_NAMES = [
  'topic',
  'partition',
  'offset',
  'key',
  'value',
  'maxBytes',
  'maxRecords',
  'maxWaitMs',
  'isolationLevel',
];
const DEFAULT_MAX_RECORDS = 10_000;
const MAX_SPARE_LINKS = 16;
/** A megabyte of compressed batches can hold gigabytes. */
const MAX_DECOMPRESSED_BYTES = 16 * 1024 * 1024;

function contentBytesOf({ key, value, headers }: ConsumerRecord): number {
  let bytes = (key?.length ?? 0) + (value?.length ?? 0);
  for (const header of headers) bytes += header.key.length + (header.value?.length ?? 0);
  return bytes;
}

/** Fetches that each say where to read, and leave nothing behind. */
export class StatelessFetches {
  readonly closing: Closing;
  private readonly cluster: Cluster;
  /** A fetch that waits holds up its connection, so it borrows one of these. */
  private readonly spareLinks: BrokerLink[] = [];

  constructor(
    private readonly settings: FetchSettings,
    host: ClientHost,
  ) {
    this.cluster = new Cluster('client', settings, host);
    this.closing = closingAtOnce(() => this.cluster.close());
  }

  async fetch<Key, Value>(options: FetchOptions<Key, Value>): Promise<FetchResult<Key, Value>> {
    const { cluster, settings } = this;
    const { timeoutMs, signal } = checkWait(CALLER, options, OPTION_NAMES);
    const wanted = {
      ...checkPartition(CALLER, options),
      offset: checkWhole(CALLER, 'offset', options.offset),
      epoch: -1,
    };
    const { maxBytes = settings.maxPartitionFetchBytes, maxRecords = DEFAULT_MAX_RECORDS, maxWaitMs = 0 } = options;
    const { isolationLevel = settings.isolationLevel } = options;
    checkWhole(CALLER, 'maxRecords', maxRecords, 1, Infinity);
    const limits = {
      minBytes: 1,
      maxBytes: checkWhole(CALLER, 'maxBytes', maxBytes, 1, MAX_FETCH_BYTES),
      partitionMaxBytes: maxBytes,
      maxWaitMs: checkWhole(CALLER, 'maxWaitMs', maxWaitMs, 0, MAX_INT32),
      isolationLevel: checkChoice(CALLER, 'isolationLevel', isolationLevel, ['read_uncommitted', 'read_committed']),
    };
    const decode = decoderOf(CALLER, options);

    let inflated = deferred();
    const events = { inflated: () => inflated.resolve(), drained: ignore };
    const stream = new RecordStream(
      wanted,
      wanted.offset,
      -1,
      { ...cluster.host, checkCrcs: settings.checkCrcs },
      events,
    );
    const wait = { timeoutMs: timeoutMs ?? settings.defaultApiTimeoutMs + maxWaitMs, signal };
    const borrowed = new Set<BrokerLink>();
    const [answer] = await askLeaders(cluster, [wanted], wait, {
      doing: `fetch offset ${wanted.offset}`,
      lane: 'data',
      ask: async (link) => [{ ...wanted, ...(await this.fetchInto(stream, link, wanted, limits, borrowed)) }],
    }).finally(() => {
      // Nobody waits for its reply any more, which may be a long way off.
      for (const link of borrowed) cluster.links.discard(link);
      borrowed.clear();
    });

    const records: ConsumerRecord<Key, Value>[] = [];
    let leftBytes = Math.max(maxBytes, MAX_DECOMPRESSED_BYTES);
    for (let raw = stream.peek(); records.length < maxRecords && (raw ?? stream.isWorking); raw = stream.peek()) {
      if (raw === undefined) {
        await (inflated = deferred()).promise;
      } else {
        const record = decode(raw);
        records.push(record instanceof Promise ? await record : record);
        stream.advance();
        if ((leftBytes -= contentBytesOf(raw)) <= 0) break;
      }
    }
    if (stream.damage !== undefined && records.length === 0) throw stream.damage;
    const { logStartOffset, highWatermark, lastStableOffset } = required(answer, 'an answer');
    return { records, nextOffset: stream.position, logStartOffset, highWatermark, lastStableOffset };
  }

  private async fetchInto(
    stream: RecordStream,
    shared: BrokerLink,
    wanted: Wanted,
    limits: FetchLimits,
    borrowed: Set<BrokerLink>,
  ): Promise<FetchedPartition> {
    const link = limits.maxWaitMs > 0 ? this.borrow(shared) : shared;
    if (link !== shared) borrowed.add(link);
    let answer: FetchedPartition | undefined;
    try {
      await fetchFrom(this.cluster, link, [wanted], limits, (_wanted, fetched) => {
        answer = { ...fetched, records: null };
        const aborts = limits.isolationLevel === 'read_committed' ? fetched.abortedTransactions : null;
        if (fetched.errorCode !== ErrorCode.NONE || !fetched.records?.length) return;
        if (!stream.push(fetched.records, aborts ?? [])) stream.refuseFruitless();
      });
    } finally {
      if (borrowed.delete(link)) this.giveBack(link);
    }
    if (answer === undefined)
      throw brokerError(ErrorCode.UNKNOWN_SERVER_ERROR, 'fetch, since the reply left the partition out');
    return answer;
  }

  private borrow({ name, address }: BrokerLink): BrokerLink {
    const index = this.spareLinks.findIndex((link) => link.name === name);
    return (index < 0 ? undefined : this.spareLinks.splice(index, 1)[0]) ?? this.cluster.links.dedicate(address);
  }

  private giveBack(link: BrokerLink): void {
    this.spareLinks.push(link);
    for (const oldest of this.spareLinks.splice(0, this.spareLinks.length - MAX_SPARE_LINKS))
      this.cluster.links.discard(oldest);
  }
}
