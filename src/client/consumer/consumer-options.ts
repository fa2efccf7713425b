import type { AssignedPartition, ConsumerOptions } from '../api/consumer';
import { checkArray, checkFunction, checkNames, checkPartition, invalidArgument } from '../arguments';
import type { ClientError } from '../client-error';
import { nameOf } from '../partitions';
import type { ConsumerSettings } from '../settings/consumer-settings';
import { WITH_BATCH_FACTS } from './batch-facts';
import { checkStartingPoint } from './cursors';
import { checkPolicy, type Policy } from './handing/failures';
import type { Callbacks } from './ownership';
import { Subscription } from './subscription';

export const CALLER = 'client.consumer';

const CALLBACK_NAMES = ['onPartitionsAssigned', 'onPartitionsRevoked', 'onPartitionsLost'] as const;

/** The options that aren't Kafka's settings. */
export const OTHER_OPTIONS = ['topics', 'partitions', 'key', 'value', 'interceptors', 'onFailure', ...CALLBACK_NAMES];

export interface Plan {
  readonly subscription: Subscription | undefined;
  readonly partitions: readonly AssignedPartition[];
  readonly policy: Policy;
  readonly callbacks: Callbacks;
  readonly addsBatchFacts: boolean;
}

function endlessRound(caller: string, name: string): ClientError {
  return invalidArgument(caller, `${name} covers onFailure.deadLetterTopic, so a bad record would go round for ever.`);
}

export function checkAssigned(
  caller: string,
  partitions: readonly AssignedPartition[],
  { deadLetterTopic }: Policy,
): AssignedPartition[] {
  const checked = checkArray(caller, 'partitions', partitions).map((given) => {
    checkNames(caller, given, ['topic', 'partition', 'from']);
    const from = given.from === undefined ? undefined : checkStartingPoint(caller, 'from', given.from);
    return { ...checkPartition(caller, given), from };
  });
  if (new Set(checked.map(nameOf)).size < checked.length) throw invalidArgument(caller, 'a partition is listed twice.');
  if (checked.some(({ topic }) => topic === deadLetterTopic)) throw endlessRound(caller, 'partitions');
  return checked;
}

export function planOf<Key, Value>(options: ConsumerOptions<Key, Value>, settings: ConsumerSettings): Plan {
  const { topics, partitions, onFailure = {}, onPartitionsAssigned, onPartitionsRevoked, onPartitionsLost } = options;
  if ((topics === undefined) === (partitions === undefined)) {
    throw invalidArgument(CALLER, "give either topics, like ['orders'], or partitions.");
  }
  for (const name of CALLBACK_NAMES) if (options[name] !== undefined) checkFunction(CALLER, name, options[name]);
  const subscription =
    topics === undefined ? undefined : new Subscription(CALLER, topics, settings.excludeInternalTopics);
  const policy = checkPolicy(CALLER, onFailure);
  if (policy.deadLetterTopic !== undefined && subscription?.covers(policy.deadLetterTopic)) {
    throw endlessRound(CALLER, 'topics');
  }
  return {
    subscription,
    partitions: partitions === undefined ? [] : checkAssigned(CALLER, partitions, policy),
    policy,
    callbacks: { onPartitionsAssigned, onPartitionsRevoked, onPartitionsLost },
    addsBatchFacts: WITH_BATCH_FACTS in options,
  };
}
