import type { ImageSource } from '../../metadata/cluster-image';
import type { Clock } from '../../ports/clock';
import type { fetchApi, FetchRequest } from '../../protocol/apis/fetch';
import { ErrorCode } from '../../protocol/error-codes';
import type { Leaders } from '../../replication/local-replicas';
import { NO_SESSION } from '../../replication/session-numbers';
import type { Exchange } from '../../rpc/route';
import { rightsOf, type AuthorizerPart } from '../authorization/rights';
import { ConsumerFetch } from '../fetch/consumer-fetch';
import type { FetchCall } from '../fetch/fetch-call';
import type { FetchReplyBuilder } from '../fetch/fetch-reply';
import { READ_COMMITTED, READ_UNCOMMITTED, senderOf } from '../fetch/fetch-sender';
import type { FetchSessions } from '../fetch/fetch-sessions';
import { applyRequest, FIRST_VERSION_WITH_TOPIC_IDS } from '../fetch/fetch-target';
import { FollowerFetch } from '../fetch/follower-fetch';
import { failedRead } from '../fetch/partition-read';
import type { BrokerSettings } from '../settings/broker-settings';

/** A frame's size is an int32, and the rest of the reply must fit too. */
const MAX_RECORD_BYTES = 2 ** 30;

interface FetchParts extends AuthorizerPart {
  readonly leaders: Leaders;
  readonly cluster: ImageSource;
  readonly settings: { readonly broker: Pick<BrokerSettings, 'interBrokerListenerName'> };
  readonly sessions: FetchSessions;
  readonly replies: FetchReplyBuilder;
  readonly fetchMaxBytes: number;
  readonly clock: Clock;
}

export function handleFetch(parts: FetchParts, request: FetchRequest, exchange: Exchange<typeof fetchApi>): void {
  if (request.isolationLevel !== READ_UNCOMMITTED && request.isolationLevel !== READ_COMMITTED) {
    exchange.hangUp(`a Fetch request has the unknown isolation level ${request.isolationLevel}`);
    return;
  }
  const { leaders, cluster, sessions, replies, clock } = parts;
  const usesTopicIds = exchange.apiVersion >= FIRST_VERSION_WITH_TOPIC_IDS;
  const maxBytes = Math.min(request.maxBytes, parts.fetchMaxBytes, MAX_RECORD_BYTES);
  const rights = rightsOf(parts, exchange);
  const call: FetchCall = { request, exchange, rights, maxBytes, usesTopicIds, leaders, cluster, replies, clock };
  const sender = senderOf(request);
  if (sender === undefined) {
    const plan = sessions.plan(request, exchange);
    if (typeof plan === 'number') exchange.reply({ errorCode: plan });
    else new ConsumerFetch(call, plan).readAll();
  } else if (
    exchange.listenerName === parts.settings.broker.interBrokerListenerName &&
    rights.onCluster('CLUSTER_ACTION')
  ) {
    const session = sessions.followers.take(request, sender, cluster.image);
    if (typeof session === 'number') exchange.reply({ errorCode: session });
    else new FollowerFetch(call, session).start();
  } else {
    refuseAll(call);
  }
}

/** A follower's fetch shows uncommitted records and moves the watermark, so only a broker may send one. */
function refuseAll(call: FetchCall): void {
  const targets = applyRequest(new Map(), call.request, false);
  const reads = [...targets.values()].map((target) => failedRead(target, ErrorCode.TOPIC_AUTHORIZATION_FAILED));
  call.exchange.reply(call.replies.build({ sessionId: NO_SESSION, incremental: false, targets }, reads, call));
}
