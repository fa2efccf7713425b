import type { ClusterImage } from '../../metadata/cluster-image';
import { decodeSubscription, encodeAssignment, type Subscription } from '../../protocol/consumer-protocol';
import { MAX_NAME_LENGTH } from '../classic-group/admission';
import type { Protocols } from '../classic-group/protocol-selection';
import type { Profile } from '../classic-group/roster';
import { type ConsumerMember, topicNamesOf } from './consumer-member';
import type { ConsumerProfile } from './consumer-record';
import { namedListOf } from './partition-sets';

/** A consumer subscribes alike under each protocol that it offers. */
export function subscriptionOf(protocols: Protocols): Subscription | undefined {
  const [metadata] = protocols.values();
  return metadata && decodeSubscription(metadata);
}

/** How a member of the classic protocol appears in a group of the consumer protocol. */
export function consumerProfileOf(
  instanceId: string | null,
  profile: Profile,
  subscription: Subscription,
): ConsumerProfile {
  const { clientId, clientHost, rebalanceTimeoutMs, sessionTimeoutMs, protocols } = profile;
  return {
    instanceId,
    rackId: subscription.rackId,
    clientId,
    clientHost,
    topicNames: topicNamesOf(subscription.topics.filter((name) => name.length <= MAX_NAME_LENGTH)),
    pattern: '',
    rebalanceTimeoutMs,
    assignor: null,
    classic: { sessionTimeoutMs, protocols },
  };
}

/** In the version that the member subscribed with. */
export function classicAssignmentOf({ profile, progress }: ConsumerMember, image: ClusterImage): Buffer {
  const version = (profile.classic && subscriptionOf(profile.classic.protocols)?.version) ?? 0;
  return encodeAssignment(version, namedListOf(progress.assigned, image));
}
