import type { VNode } from 'preact';
import type { Problem } from '../../api/overview';
import type { StuckPartition } from '../../api/groups';
import { bytes, countOf, visible } from '../format';
import type { Tone } from '../parts/badge';
import { Name } from '../parts/name';
import type { Link } from '../parts/page';
import { paths } from '../paths';

/** One line of the list of what is unhealthy. */
export interface Worded {
  readonly key: string;
  readonly tone: Extract<Tone, 'bad' | 'warn' | 'info'>;
  readonly title: VNode | string;
  /** What it means for those who write and read. */
  readonly consequence: VNode | string;
  readonly links: readonly Link[];
  readonly lastedMs: number;
  readonly wasSeenToStart: boolean;
}

type Words = Pick<Worded, 'tone' | 'title' | 'consequence' | 'links'>;
type OfPartitions = Extract<Problem, { topicCount: number }>;

export function worded(problem: Problem): Worded {
  const { key, lastedMs, wasSeenToStart } = problem;
  return { key, lastedMs, wasSeenToStart, ...wordsFor(problem) };
}

function wordsFor(problem: Problem): Words {
  if ('topicCount' in problem) return { ...wordsForPartitions(problem), links: linksTo(problem) };
  if (problem.kind === 'unreachable') {
    const consequence = `The cluster is down, or the console can't reach it or log in. ${visible(problem.reason)}`;
    return { tone: 'bad', title: 'No broker answers', consequence, links: [] };
  }
  const broker = `Broker ${problem.brokerId}`;
  const links = [{ label: broker, href: paths.broker(problem.brokerId) }];
  switch (problem.kind) {
    case 'broker-down': {
      const { replicaCount } = problem;
      const consequence =
        replicaCount === 0
          ? 'It has no replicas, so nothing is at risk. If it was retired, it can be forgotten.'
          : `Its ${countOf(replicaCount, 'replica')} can't serve or keep up until it is back.`;
      return { tone: replicaCount === 0 ? 'warn' : 'bad', title: `${broker} is down`, consequence, links };
    }
    case 'broker-silent': {
      const led = countOf(problem.leaderCount, 'partition');
      const consequence = `The cluster still counts on it, and it leads ${led}. It has frozen, or the console can't reach it.`;
      return { tone: 'bad', title: `${broker} doesn't answer`, consequence, links };
    }
    case 'log-dir-offline': {
      const consequence = `The replicas in ${visible(problem.path)} are out of use until the disk works and the broker restarts.`;
      return { tone: 'bad', title: `${broker} has an offline log folder`, consequence, links };
    }
    case 'log-dir-full': {
      const consequence = `${visible(problem.path)} has ${bytes(problem.usableBytes)} left. Once it is full, writes to it fail.`;
      return { tone: 'warn', title: `${broker} is nearly out of disk`, consequence, links };
    }
  }
}

function wordsForPartitions({ kind, partitionCount, hasGroupOffsets }: OfPartitions): Omit<Words, 'links'> {
  const subject = countOf(partitionCount, 'partition is', 'partitions are');
  const groups = hasGroupOffsets ? " Some groups can't join or commit." : '';
  switch (kind) {
    case 'offline':
      return {
        tone: 'bad',
        title: `${subject} offline`,
        consequence: `With no leader, nothing can be written or read there.${groups}`,
      };
    case 'under-min-isr':
      return {
        tone: 'bad',
        title: `${subject} below the minimum ISR`,
        consequence: `Too few replicas are in sync, so writes with acks=all are refused.${groups}`,
      };
    case 'under-replicated':
      return {
        tone: 'warn',
        title: `${subject} under-replicated`,
        consequence: 'Writing and reading still work, but with fewer copies another failure may stop them.',
      };
    case 'reassigning':
      return {
        tone: 'info',
        title: `${subject} being reassigned`,
        consequence: 'The copying adds load to the brokers until it is done.',
      };
  }
}

function linksTo({ kind, topics, topicCount }: OfPartitions): Link[] {
  const show = kind === 'reassigning' ? undefined : 'unhealthy';
  const named = topics.map(({ topic }) => ({ label: topic, href: paths.topic(topic, 'partitions', { show }) }));
  const others = {
    label: countOf(topicCount - topics.length, 'more topic'),
    href: paths.topics({ show, internal: 'yes' }),
  };
  return topicCount > topics.length ? [...named, others] : named;
}

/** One for each group, about its partition with the largest lag. */
export function wordedStuck(stuck: readonly StuckPartition[]): Worded[] {
  const worst = stuck.filter((each, index) => stuck.findIndex(({ groupId }) => groupId === each.groupId) === index);
  return worst.map(({ groupId, topic, partition, lag, owner, stuckAtOffset, stillForMs, wasSeenToMove }) => {
    const hasOthers = stuck.filter((each) => each.groupId === groupId).length > 1;
    const record = stuckAtOffset === null ? [] : [paths.record(topic, partition, stuckAtOffset)];
    return {
      key: `stuck ${groupId}`,
      tone: 'warn',
      title: (
        <>
          Group <Name text={groupId} /> is stuck on {topic}-{partition}
          {hasOthers && ' and others'}
        </>
      ),
      consequence: (
        <>
          {owner === null ? (
            'The group'
          ) : (
            <>
              Its owner, <Name text={owner.clientId} />,
            </>
          )}{' '}
          commits nothing there
          {lag !== null && `, and is ${countOf(lag, 'offset')} behind`}.
        </>
      ),
      links: [
        { label: groupId, href: paths.group(groupId) },
        ...record.map((href) => ({ label: 'The next record', href })),
      ],
      lastedMs: stillForMs,
      wasSeenToStart: wasSeenToMove,
    };
  });
}
