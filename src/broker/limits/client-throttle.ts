import type { ClientQuota } from '../../metadata/access-image';
import type { ImageSource } from '../../metadata/cluster-image';
import type { Clock } from '../../ports/clock';
import { fetchApi, type FetchRequest, type FetchResponseInput } from '../../protocol/apis/fetch';
import { produceApi } from '../../protocol/apis/produce';
import type { Api, RequestOf, ResponseInputOf } from '../../protocol/schema/api';
import { isFullRequest, NO_SESSION } from '../../replication/session-numbers';
import type { Meter, Throttle, Throttled } from '../../rpc/rpc-limits';
import { rightsOf, type AuthorizerPart } from '../authorization/rights';
import type { BrokerSettings } from '../settings/broker-settings';
import { isExempt } from './exempt-requests';
import { type Quota, QuotaRules } from './quota-rules';
import { MUTATION_APIS, type MutationApi, MutationDebt, TopicMutations } from './topic-mutations';
import { UsageTable } from './usage-table';
import { WindowedRate, type Windows } from './windowed-rate';

const QUOTA_NAMES = {
  produce: 'producer_byte_rate',
  fetch: 'consumer_byte_rate',
  request: 'request_percentage',
  mutation: 'controller_mutation_rate',
} as const;
const MAX_THROTTLE_MS = 2 ** 31 - 1;
/** About what a partition takes in a fetch reply, beside its records. */
const FETCHED_PARTITION_BYTES = 40;
const MS_PER_PERCENT = 10;

type QuotaKind = keyof typeof QUOTA_NAMES;
export type ThrottleCounts = Record<QuotaKind, { count: number; totalMs: number }>;

interface ThrottleParts extends AuthorizerPart {
  readonly settings: { readonly broker: Pick<BrokerSettings, 'interBrokerListenerName' | 'numPartitions'> };
  readonly cluster: ImageSource;
  readonly windows: Windows;
  readonly mutationWindows: Windows;
  readonly clock: Clock;
}

function byKind<T>(make: (kind: QuotaKind) => T): Record<QuotaKind, T> {
  return { produce: make('produce'), fetch: make('fetch'), request: make('request'), mutation: make('mutation') };
}

/** One request's charges. The reply goes out at once and says how long the connection is muted, as in KIP-219. */
class RequestMeter implements Meter {
  answer: ResponseInputOf<Api> | undefined;
  onWorked: ((durationMs: number) => void) | undefined;
  readonly onReply: ((response: ResponseInputOf<Api>) => ResponseInputOf<Api>)[] = [];
  private throttleMs = 0;

  constructor(
    private readonly api: Api,
    private readonly client: Throttled,
    private readonly counts: ThrottleCounts,
  ) {}

  throttle(kind: QuotaKind, durationMs: number): void {
    const cappedMs = Math.min(durationMs, MAX_THROTTLE_MS);
    if (cappedMs <= this.throttleMs) return;
    this.throttleMs = cappedMs;
    this.counts[kind].count++;
    this.counts[kind].totalMs += cappedMs;
    this.client.mute(cappedMs);
  }

  worked(durationMs: number): void {
    this.onWorked?.(durationMs);
  }

  finish(response: ResponseInputOf<Api>): ResponseInputOf<Api> {
    const finished = this.onReply.reduce((last, step) => step(last), response);
    const field = this.api.response.throttleTimeMs;
    const canTell = field !== undefined && this.client.apiVersion >= (field.since ?? 0);
    return this.throttleMs > 0 && canTell ? { ...finished, throttleTimeMs: this.throttleMs } : finished;
  }
}

/** Holds clients to their quotas on this broker. */
export class ClientThrottle implements Throttle {
  readonly counts: ThrottleCounts = byKind(() => ({ count: 0, totalMs: 0 }));
  /** Undefined while no client has a quota. */
  private rules: Record<QuotaKind, QuotaRules> | undefined;
  private readonly rates: Record<Exclude<QuotaKind, 'mutation'>, UsageTable<WindowedRate>>;
  private readonly debts: UsageTable<MutationDebt>;

  constructor(private readonly parts: ThrottleParts) {
    const table = (): UsageTable<WindowedRate> => new UsageTable(() => new WindowedRate(parts.windows));
    this.rates = { produce: table(), fetch: table(), request: table() };
    this.debts = new UsageTable(() => new MutationDebt(parts.mutationWindows));
  }

  follow(quotas: readonly ClientQuota[]): void {
    const rules = byKind((kind) => new QuotaRules(quotas, QUOTA_NAMES[kind]));
    this.rules = Object.values(rules).every(({ isEmpty }) => isEmpty) ? undefined : rules;
  }

  begin(api: Api, request: RequestOf<Api>, requestBytes: number, client: Throttled): Meter | undefined {
    const { rules } = this;
    if (rules === undefined) return undefined;
    const { principal, clientId } = client;
    const mutationApi = MUTATION_APIS.get(api);
    const kind = api === produceApi ? 'produce' : api === fetchApi ? 'fetch' : mutationApi && 'mutation';
    const quota = kind && rules[kind].ofClient(principal, clientId);
    const timeQuota = rules.request.ofClient(principal, clientId);
    if (quota === undefined && timeQuota === undefined) return undefined;
    if (isExempt(api, request, client, this.parts)) return undefined;
    const meter = new RequestMeter(api, client, this.counts);
    if (quota !== undefined) {
      if (mutationApi !== undefined) this.meterMutations(meter, quota, mutationApi, request, client);
      else if (kind === 'fetch') this.meterFetch(meter, quota, request as FetchRequest);
      else meter.throttle('produce', this.charge('produce', quota, requestBytes));
    }
    if (timeQuota !== undefined) this.meterTime(meter, timeQuota);
    return meter;
  }

  /** Returns how long the client must now pause. The usage is looked up each time, since an idle one is forgotten. */
  private charge(kind: keyof typeof this.rates, { key, isNamed, perSecond }: Quota, amount: number): number {
    const nowMs = this.parts.clock.monotonicMs();
    const rate = this.rates[kind].of(key, isNamed, nowMs);
    if (amount > 0) rate.add(amount, nowMs);
    return rate.excessMs(perSecond, nowMs);
  }

  /** A reply takes the client one window past its quota at most, so that its pauses stay short. */
  private meterFetch(meter: RequestMeter, quota: Quota, request: FetchRequest): void {
    const { clock, windows } = this.parts;
    const nowMs = clock.monotonicMs();
    const allowance = this.rates.fetch.of(quota.key, quota.isNamed, nowMs).allowance(quota.perSecond, nowMs);
    const roomBytes = Math.floor(allowance + (quota.perSecond * windows.sizeMs) / 1000);
    request.maxBytes = Math.min(request.maxBytes, Math.max(roomBytes, 1));
    // Or each new connection would get a batch. The handler must run to keep a session in step, or to close one.
    const isEmpty = roomBytes <= 0 && isFullRequest(request) && request.topics.length > 0;
    if (isEmpty) meter.answer = { sessionId: NO_SESSION, responses: [] };
    meter.onReply.push((response) => {
      meter.throttle('fetch', this.charge('fetch', quota, fetchedBytes(response)));
      return response;
    });
  }

  /** A pause is one window at most, since a pause of the process itself may have been charged to the client. */
  private meterTime(meter: RequestMeter, percentage: Quota): void {
    const quota = { ...percentage, perSecond: percentage.perSecond * MS_PER_PERCENT };
    meter.onWorked = (durationMs) => this.charge('request', quota, durationMs);
    meter.onReply.push((response) => {
      meter.throttle('request', Math.min(this.charge('request', quota, 0), this.parts.windows.sizeMs));
      return response;
    });
  }

  private meterMutations(
    meter: RequestMeter,
    quota: Quota,
    api: MutationApi,
    request: RequestOf<Api>,
    client: Throttled,
  ): void {
    const { clock, cluster, settings } = this.parts;
    const debt = (): MutationDebt => this.debts.of(quota.key, quota.isNamed, clock.monotonicMs());
    const excessMs = (): number => debt().excessMs(quota.perSecond, clock.monotonicMs());
    const mutations = new TopicMutations(api, {
      charge: (partitions) => debt().add(partitions, quota.perSecond, clock.monotonicMs()),
      isInExcess: () => excessMs() > 0,
    });
    mutations.sift(request, client.apiVersion, {
      image: cluster.image,
      defaultPartitions: settings.broker.numPartitions,
      rights: rightsOf(this.parts, client).quietly,
    });
    meter.onReply.push((response) => {
      const finished = mutations.finish(response);
      meter.throttle('mutation', excessMs());
      return finished;
    });
  }
}

function fetchedBytes({ responses = [] }: FetchResponseInput): number {
  let bytes = 0;
  for (const { partitions = [] } of responses) {
    for (const { records } of partitions) bytes += FETCHED_PARTITION_BYTES + (records?.length ?? 0);
  }
  return bytes;
}
