import { minIsrOf, NO_LEADER, type PartitionImage } from '../../metadata/cluster-image';
import type { Logger } from '../../ports/logger';
import type { Election } from './leader-election';
import { without, type ReplicationPolicy } from './replica-sets';

const MAX_EXAMPLES = 5;

const EVENTS = {
  elected: ['info', 'Elected leaders'],
  'best-log': ['warn', 'Elected leaders that may have lost records, as no replica is sure to have them all'],
  unclean: ['warn', 'Elected leaders uncleanly: the records that they lack are lost'],
  leaderless: ['warn', 'Partitions have no leader until a replica that may hold all their records is back'],
  blank: [
    'warn',
    'The replicas that were last in sync are empty, perhaps wiped, so the election waits for all the others',
  ],
  shrunk: ['info', 'ISRs have shrunk'],
  grown: ['info', 'ISRs have grown'],
  underMinimum: ['warn', 'ISRs are under min.insync.replicas, so writes with acks=all are refused'],
  offline: ['warn', 'Brokers report that logs are offline'],
  reassigning: ['info', 'Reassignments have begun'],
  reassigned: ['info', 'Reassignments have ended'],
} as const;

type EventName = keyof typeof EVENTS;

function eventsOf(before: PartitionImage, election: Election, policy: ReplicationPolicy): (EventName | false)[] {
  const { partition: after, risk } = election;
  const isLed = after.leader !== NO_LEADER;
  const isShort = (state: PartitionImage): boolean => state.isr.length < minIsrOf(state, policy.minInsyncReplicas);
  const isReassigning = after.originalReplicas !== undefined;
  const wasReassigning = before.originalReplicas !== undefined;
  return [
    risk ?? (after.leader !== before.leader && (isLed ? 'elected' : 'leaderless')),
    !isLed &&
      without(after.lastEligible, [...before.isr, ...before.eligible, ...before.lastEligible]).length > 0 &&
      'blank',
    isLed && after.isr.length < before.isr.length && 'shrunk',
    before.isr.length > 0 && after.isr.length > before.isr.length && 'grown',
    isLed && isShort(after) && (before.leader === NO_LEADER || !isShort(before)) && 'underMinimum',
    without(after.offline, before.offline).length > 0 && 'offline',
    isReassigning ? !wasReassigning && 'reassigning' : after.replicas !== before.replicas && 'reassigned',
  ];
}

function stateOf({ leader, isr, eligible, lastEligible }: PartitionImage): string {
  if (leader !== NO_LEADER) return `leader ${leader}, ISR [${isr.join(',')}]`;
  return `waiting for ${eligible.length > 0 ? `one of [${eligible.join(',')}]` : `[${lastEligible.join(',')}]`}`;
}

/** What one change did to partitions, for the log: a line for each kind of event, however many partitions it befell. */
export class PartitionEvents {
  private readonly tallies = new Map<EventName, { count: number; examples: string[] }>();

  note(name: string, before: PartitionImage, election: Election, policy: ReplicationPolicy): void {
    for (const event of eventsOf(before, election, policy)) {
      if (event === false) continue;
      const tally = this.tallies.get(event) ?? { count: 0, examples: [] };
      if (++tally.count <= MAX_EXAMPLES) tally.examples.push(`${name} (${stateOf(election.partition)})`);
      this.tallies.set(event, tally);
    }
  }

  logTo(logger: Logger): void {
    for (const [event, { count, examples }] of this.tallies) {
      const [level, message] = EVENTS[event];
      logger[level](message, { partitions: count, examples: examples.join(', ') });
    }
  }
}
