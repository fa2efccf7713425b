import { required } from '../../base/assert';
import { ClientError } from '../../client/client-error';
import type { Clock } from '../../ports/clock';
import { fetchApi, type FetchRequest } from '../../protocol/apis/fetch';
import { metadataApi } from '../../protocol/apis/metadata';
import { produceApi } from '../../protocol/apis/produce';
import { ErrorCode } from '../../protocol/error-codes';
import type { Api, RequestOf, ResponseInputOf } from '../../protocol/schema/api';
import { isFullRequest } from '../../replication/session-numbers';
import type { Exchange, Route } from '../../rpc/route';
import { ERROR_REPLIES } from './error-replies';

export const KIT_CLIENT_ID = 'millrace-test-kit';
const BROKER_CLIENT_ID = /^millrace-broker-\d+$/;
/** That may still hit a request. Each request is held against them all. */
export const MAX_ARMED_FAULTS = 1000;

export const FAULTY_APIS: readonly string[] = [...ERROR_REPLIES.keys(), metadataApi.name].sort();

export type Effect =
  | { readonly kind: 'fail'; readonly errorCode: number }
  | { readonly kind: 'delay'; readonly delayMs: number }
  | { readonly kind: 'drop' };

export interface FaultPlan {
  readonly api: string;
  readonly effect: Effect;
  readonly count: number;
  readonly brokerId: number | undefined;
  readonly clientId: string | undefined;
}

interface PlantedFault extends FaultPlan {
  /** How many more requests it may take. */
  leftCount: number;
  hitCount: number;
  /** Each lets a delayed request go on. */
  readonly releases: Set<() => void>;
}

/** The faults that wait for requests, on all the brokers of a cluster. */
export class RequestFaults {
  private readonly planted: PlantedFault[] = [];
  /** Oldest first. */
  private readonly armed = new Set<PlantedFault>();

  /** Returns its id. */
  plant(plan: FaultPlan): number {
    if (this.armed.size === MAX_ARMED_FAULTS) {
      throw new ClientError('INVALID_STATE', `${MAX_ARMED_FAULTS} faults wait for requests already. Remove some.`);
    }
    const fault = { ...plan, leftCount: plan.count, hitCount: 0, releases: new Set<() => void>() };
    this.armed.add(fault);
    return this.planted.push(fault) - 1;
  }

  get(id: number): PlantedFault {
    return required(this.planted[id], 'a fault');
  }

  /** Returns how many requests it has hit. */
  remove(id: number): number {
    const fault = this.get(id);
    this.armed.delete(fault);
    for (const release of fault.releases) release();
    return fault.hitCount;
  }

  /** The clock stops with the broker's run, and so the requests that are delayed then never go on. */
  wrap(route: Route, brokerId: number, clock: Clock): Route {
    const handle: Route['handle'] = (request, exchange) => {
      const fault = this.armed.size === 0 ? undefined : this.faultFor(route.api, request, exchange, brokerId);
      if (fault === undefined) {
        route.handle(request, exchange);
      } else if (fault.effect.kind === 'fail' && route.api === fetchApi && !isFullRequest(request as FetchRequest)) {
        // It may name no partition to fail. Told this, the client asks again at once, and names them all.
        exchange.reply({ errorCode: ErrorCode.FETCH_SESSION_ID_NOT_FOUND });
      } else {
        if (--fault.leftCount === 0) this.armed.delete(fault);
        strike(fault, { route, request, exchange, clock });
      }
    };
    return { ...route, handle };
  }

  private faultFor(
    api: Api,
    request: RequestOf<Api>,
    { clientId }: Exchange,
    brokerId: number,
  ): PlantedFault | undefined {
    if (clientId === KIT_CLIENT_ID || BROKER_CLIENT_ID.test(clientId)) return undefined;
    return [...this.armed].find(
      (fault) =>
        fault.api === api.name &&
        (fault.brokerId ?? brokerId) === brokerId &&
        (fault.clientId ?? clientId) === clientId &&
        isOpenTo(fault.effect, api, request),
    );
  }
}

interface Victim {
  readonly route: Route;
  readonly request: RequestOf<Api>;
  readonly exchange: Exchange;
  readonly clock: Clock;
}

function expectsReply(api: Api, request: RequestOf<Api>): boolean {
  return api !== produceApi || request.acks !== 0;
}

/** A fault isn't spent on a request whose client would notice nothing. */
function isOpenTo({ kind }: Effect, api: Api, request: RequestOf<Api>): boolean {
  if (kind === 'drop') return expectsReply(api, request);
  return kind === 'delay' || api !== metadataApi || (request as RequestOf<typeof metadataApi>).topics?.length !== 0;
}

function strike(fault: PlantedFault, victim: Victim): void {
  const { effect } = fault;
  const { route, request, exchange } = victim;
  if (effect.kind === 'drop') {
    const dropReply = (): void => {
      fault.hitCount++;
      exchange.hangUp('the test drops this reply');
    };
    route.handle(request, replyingBy(dropReply, exchange));
    return;
  }
  fault.hitCount++;
  if (effect.kind === 'fail') fail(victim, effect.errorCode);
  else delay(victim, effect.delayMs, fault.releases);
}

function fail({ route, request, exchange }: Victim, errorCode: number): void {
  if (route.api === metadataApi) {
    // Without its list of brokers, a client would take the reply for a broken one.
    const reply = (response: ResponseInputOf<typeof metadataApi>): void => {
      const topics = response.topics?.map((topic) => ({ ...topic, errorCode, partitions: [] }));
      exchange.reply({ ...response, topics });
    };
    route.handle({ ...request, allowAutoTopicCreation: false }, replyingBy(reply, exchange));
  } else if (expectsReply(route.api, request)) {
    const replyTo = required(ERROR_REPLIES.get(route.api.name), 'the error reply of an API');
    exchange.reply(replyTo(request, errorCode, exchange.apiVersion));
  } else {
    // As Kafka tells a producer that waits for no reply.
    exchange.hangUp('the test fails this request');
  }
}

function delay({ route, request, exchange, clock }: Victim, delayMs: number, releases: Set<() => void>): void {
  const kept = route.api === produceApi ? withOwnBytes(request as RequestOf<typeof produceApi>) : request;
  const release = (): void => {
    releases.delete(release);
    timer.cancel();
    clock.nextTurn(() => route.handle(kept, exchange));
  };
  const timer = clock.after(delayMs, release);
  releases.add(release);
}

/** A request's records lie in a buffer that the next read overwrites. */
function withOwnBytes(request: RequestOf<typeof produceApi>): RequestOf<typeof produceApi> {
  const topicData = request.topicData.map((topic) => ({
    ...topic,
    partitionData: topic.partitionData.map(({ index, records }) => ({
      index,
      records: records && Buffer.from(records),
    })),
  }));
  return { ...request, topicData };
}

function replyingBy(reply: Exchange['reply'], exchange: Exchange): Exchange {
  const { apiVersion, authentication, clientId, clientHost, principal, listenerName, localHost } = exchange;
  return {
    apiVersion,
    authentication,
    principal,
    clientId,
    clientHost,
    listenerName,
    localHost,
    reply,
    skipReply: () => exchange.skipReply(),
    hangUp: (reason) => exchange.hangUp(reason),
    // The requests behind it wait, so that one closed connection spends one fault.
    overlap: () => undefined,
    get onAbandoned() {
      return exchange.onAbandoned;
    },
    set onAbandoned(callback) {
      exchange.onAbandoned = callback;
    },
  };
}
