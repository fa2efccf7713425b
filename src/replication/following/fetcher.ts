import type { Backoff } from '../../base/backoff';
import type { BrokerImage } from '../../metadata/cluster-image';
import type { Timer } from '../../ports/clock';
import type { Host } from '../../ports/host';
import { fetchApi, type FetchResponse } from '../../protocol/apis/fetch';
import { ErrorCode, errorNameOf } from '../../protocol/error-codes';
import { RpcClient, RpcFailure } from '../../rpc/rpc-client';
import { fetchBackoff } from './backoff';
import { FetchAgenda, SHORT_POLL_MS } from './fetch-agenda';
import { FetchComplaints } from './fetch-complaints';
import type { FetchSource, Follower } from './follower';
import { FetcherSession } from './fetcher-session';

/** The first with the follower's broker epoch. */
const FETCH_VERSION = 15;
/** A reply's first batch is sent whatever its size, and a replica that refused it could never get past it. */
const MAX_RESPONSE_BYTES = 2 ** 31 - 1;
/** A busy leader answers within this time, which saves the connection. */
const CUT_SHORT_AFTER_MS = 5;

interface FetchSettings {
  readonly interBrokerListenerName: string;
  readonly replicaFetchWaitMaxMs: number;
  readonly replicaFetchMinBytes: number;
  readonly replicaFetchMaxBytes: number;
  readonly replicaFetchResponseMaxBytes: number;
  readonly replicaFetchBackoffMs: number;
  readonly replicaSocketTimeoutMs: number;
}

export interface FetcherParts extends Pick<Host, 'clock' | 'network' | 'logger'> {
  readonly brokerId: number;
  readonly settings: FetchSettings;
  brokerEpoch(): number;
}

interface Poll {
  readonly endsMs: number;
}

/** Fetches all that this broker follows from one leader, with one request in flight. */
export class Fetcher implements FetchSource {
  private readonly followers = new Set<Follower>();
  private readonly session: FetcherSession;
  private readonly agenda: FetchAgenda;
  private readonly complaints: FetchComplaints;
  private readonly backoff: Backoff;
  private leader: BrokerImage | undefined;
  private client: RpcClient | undefined;
  private poll: Poll | undefined;
  /** For the next fetch; or, while one is in flight, for cutting it short. */
  private timer: Timer | undefined;
  /** The next fetch is about to be sent, and will take in whatever changes now. */
  private isSending = false;
  /** Whole fetches fail, so the next waits for its timer. */
  private isBackingOff = false;

  constructor(
    leaderId: number,
    private readonly parts: FetcherParts,
  ) {
    this.session = new FetcherSession(parts.settings.replicaFetchMaxBytes);
    this.agenda = new FetchAgenda(parts.clock);
    this.complaints = new FetchComplaints(leaderId, parts);
    this.backoff = fetchBackoff(parts.settings.replicaFetchBackoffMs);
  }

  get isUnused(): boolean {
    return this.followers.size === 0;
  }

  /** The leader's registration, if it has one. A new one may have a new address, and knows no old connection. */
  locate(leader: BrokerImage | undefined): void {
    const isSame = leader?.epoch === this.leader?.epoch;
    this.leader = leader;
    if (isSame) return;
    this.hangUp();
    if (!this.isUnused) this.sendSoon();
  }

  offer(follower: Follower): void {
    this.note(follower);
    if (this.isSending) return;
    if (this.poll !== undefined) this.cutShort(this.poll);
    else if (!this.isBackingOff) this.sendSoon();
  }

  expect(follower: Follower): void {
    this.note(follower);
    this.agenda.expect(follower);
  }

  rest(follower: Follower, delayMs: number): void {
    this.note(follower);
    this.agenda.rest(follower, delayMs);
    // With nothing in flight, only a timer can end the rest.
    if (this.poll === undefined && !this.isBackingOff) this.sendSoon();
  }

  remove(follower: Follower): void {
    this.followers.delete(follower);
    this.agenda.drop(follower);
    this.session.note(follower);
    if (!this.isUnused) return;
    this.hangUp();
    this.complaints.forgetOutage();
  }

  noteFailure({ log }: Follower, errorCode: number): void {
    this.complaints.partitionFailed(log, errorCode);
  }

  private note(follower: Follower): void {
    if (!this.followers.has(follower)) {
      this.followers.add(follower);
      this.agenda.noteArrival();
      // The controller has just found the leader fit to lead.
      this.endBackoff();
    }
    this.agenda.drop(follower);
    this.session.note(follower);
  }

  /** The protocol can't recall a fetch, so this takes a new connection, and a new session as a reply may be lost. */
  private cutShort({ endsMs }: Poll): void {
    const { clock } = this.parts;
    if (this.timer !== undefined || endsMs - clock.monotonicMs() <= SHORT_POLL_MS + CUT_SHORT_AFTER_MS) return;
    this.timer = clock.after(CUT_SHORT_AFTER_MS, () => {
      this.agenda.noteArrival();
      this.hangUp();
      this.send();
    });
  }

  private hangUp(): void {
    const { client } = this;
    this.client = undefined;
    this.poll = undefined;
    this.endBackoff();
    this.cancelTimer();
    this.session.restart();
    client?.close();
  }

  private sendSoon(): void {
    if (this.isSending) return;
    this.isSending = true;
    this.cancelTimer();
    this.parts.clock.nextTurn(() => this.send());
  }

  private send(): void {
    this.cancelTimer();
    this.isSending = true;
    this.agenda.resumeRested();
    this.isSending = false;
    if (this.session.isEmpty) {
      this.session.restart();
      this.endBackoff();
      this.sendAfter(this.agenda.untilRestEndsMs);
      return;
    }
    this.client ??= this.connect();
    if (this.client !== undefined) this.fetchFrom(this.client);
  }

  private connect(): RpcClient | undefined {
    const { brokerId, settings } = this.parts;
    if (this.leader === undefined) return undefined;
    const listener = settings.interBrokerListenerName;
    const address = this.leader.endpoints.find(({ listenerName }) => listenerName === listener);
    if (address === undefined) {
      this.fail(`it has no listener named ${listener}`);
      return undefined;
    }
    const options = { clientId: `millrace-broker-${brokerId}`, maxResponseBytes: MAX_RESPONSE_BYTES };
    return new RpcClient(address, options, this.parts);
  }

  private fetchFrom(client: RpcClient): void {
    const { brokerId, settings, clock } = this.parts;
    const maxWaitMs = this.agenda.pollMs(settings.replicaFetchWaitMaxMs);
    const { sessionId, sessionEpoch, topics, forgottenTopicsData } = this.session.nextRequest();
    const request = {
      replicaState: { replicaId: brokerId, replicaEpoch: this.parts.brokerEpoch() },
      maxWaitMs,
      minBytes: settings.replicaFetchMinBytes,
      maxBytes: settings.replicaFetchResponseMaxBytes,
      sessionId,
      sessionEpoch,
      topics,
      forgottenTopicsData,
    };
    const poll = { endsMs: clock.monotonicMs() + maxWaitMs };
    this.poll = poll;
    client.call(fetchApi, FETCH_VERSION, request, maxWaitMs + settings.replicaSocketTimeoutMs, (outcome) => {
      if (this.poll !== poll) return;
      this.poll = undefined;
      if (outcome instanceof RpcFailure) this.fail(outcome.reason);
      else this.receive(outcome);
    });
  }

  private receive(response: FetchResponse): void {
    const { errorCode } = response;
    if (errorCode === ErrorCode.NONE) {
      this.endBackoff();
      this.complaints.fetchAnswered();
      this.isSending = true;
      this.session.deliver(response);
      this.send();
    } else if (this.session.isIncremental) {
      // The leader has lost the session. If it is anything else, the full request will fail too.
      this.session.restart();
      this.send();
    } else {
      this.fail(errorNameOf(errorCode) ?? `error ${errorCode}`);
    }
  }

  private fail(cause: string): void {
    this.complaints.fetchFailed(cause);
    this.session.restart();
    this.isBackingOff = true;
    this.sendAfter(this.backoff.nextMs());
  }

  private endBackoff(): void {
    this.isBackingOff = false;
    this.backoff.reset();
  }

  private sendAfter(delayMs: number): void {
    this.cancelTimer();
    if (delayMs !== Infinity) this.timer = this.parts.clock.after(delayMs, () => this.send());
  }

  private cancelTimer(): void {
    this.timer?.cancel();
    this.timer = undefined;
  }
}
