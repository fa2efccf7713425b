import { quoted } from '../../../base/settings/quoted';
import type { Admin } from '../../../client/api/admin';
import type { TopicListing } from '../../../client/api/admin-topics';
import { refuseHiddenTopics } from '../../shell/hidden-topics';
import { namePattern } from '../../shell/options';
import type { TopicsFlags } from './flags';

const PLAIN_NAME = /^[\w.-]+$/;

/** A listing may be empty. For the others, a name that matches nothing is an error, unless `--if-exists` allows it. */
type Purpose = 'list' | 'describe' | 'change';

export function topicSelection(flags: TopicsFlags, purpose: Purpose): (admin: Admin) => Promise<TopicListing[]> {
  const { topic, topicId, excludeInternal, ifExists } = flags;
  const matches = matcherOf(flags, purpose);
  return async (admin) => {
    const topics = (await admin.listTopics({ includeInternal: !excludeInternal })).filter(matches);
    if (topics.length === 0 && topic !== undefined && purpose !== 'list') await refuseHiddenTopics(admin, [topic]);
    if (topics.length > 0 || ifExists || purpose === 'list') return topics;
    if (topicId !== undefined) throw new Error(`No topic has the id ${quoted(topicId)}.`);
    if (topic !== undefined) throw new Error(`Topic ${quoted(topic)} does not exist.`);
    return [];
  };
}

function matcherOf({ topic, topicId }: TopicsFlags, purpose: Purpose): (listing: TopicListing) => boolean {
  if (topicId !== undefined) return (listing) => listing.topicId === topicId;
  if (topic === undefined) return () => true;
  // A change can't be undone, so `orders.v1` must not reach `orders-v1`.
  if (purpose === 'change' && PLAIN_NAME.test(topic)) return (listing) => listing.topic === topic;
  const pattern = namePattern('--topic', topic);
  return (listing) => pattern.test(listing.topic);
}
