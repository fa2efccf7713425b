import { MAX_TOPIC_NAME_LENGTH } from '../../protocol/topic-name';
import { CONSUMER_PROTOCOL_TYPE, decodeSubscribedTopics } from '../../protocol/consumer-protocol';
import type { ClassicGroup } from './classic-group';

/** Tells whether a group's members read a topic. Where their metadata doesn't say, they might, and so they do. */
export function subscriptionsOf(group: ClassicGroup): (topic: string) => boolean {
  if (group.members.size === 0) return () => false;
  if (group.protocolType !== CONSUMER_PROTOCOL_TYPE) return () => true;
  const topics = new Set<string>();
  for (const { profile } of group.members) {
    const metadata = group.protocol === null ? undefined : profile.protocols.get(group.protocol);
    const names = metadata && decodeSubscribedTopics(metadata);
    if (names === undefined) return () => true;
    for (const name of names) if (name.length <= MAX_TOPIC_NAME_LENGTH) topics.add(name);
  }
  return (topic) => topics.has(topic);
}
