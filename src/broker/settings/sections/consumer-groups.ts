import { listOf, oneOf, refusal, type SettingType } from '../../../base/settings/setting-types';
import { int } from '../../../base/settings/whole-numbers';
import type { GroupSettings } from '../../../coordinator/group-settings';
import type { BrokerSetting } from './broker-setting';

const duration = int({ min: 1, unit: 'ms' });
const assignorNames = listOf('uniform', 'range');
const policyName = oneOf('bidirectional', 'upgrade', 'downgrade', 'disabled');

/** Kafka also takes the Java classes of its own two. */
const ASSIGNOR_CLASS = /org\.apache\.kafka\.coordinator\.group\.assignor\.(Uniform|Range)Assignor/g;

const assignors: SettingType<GroupSettings['groupConsumerAssignors']> = {
  ...assignorNames,
  parse(text) {
    const parsed = assignorNames.parse(text.replace(ASSIGNOR_CLASS, (_class, name: string) => name.toLowerCase()));
    if ('problem' in parsed) return parsed;
    const [first, ...rest] = parsed.value;
    return first === undefined ? refusal(this.accepts, text) : { value: [first, ...rest], text: parsed.text };
  },
};

const migrationPolicy: typeof policyName = { ...policyName, parse: (text) => policyName.parse(text.toLowerCase()) };

/** For groups of the consumer protocol, whose timing and assignment the broker decides. */
export const CONSUMER_GROUPS = {
  'group.consumer.session.timeout.ms': {
    type: duration,
    default: '45000',
    description: 'How long a member of the consumer protocol may be silent before it is removed.',
  },
  'group.consumer.min.session.timeout.ms': {
    type: duration,
    default: '45000',
    description: 'The shortest consumer.session.timeout.ms that a group may be given.',
  },
  'group.consumer.max.session.timeout.ms': {
    type: duration,
    default: '60000',
    description: 'The longest consumer.session.timeout.ms that a group may be given.',
  },
  'group.consumer.heartbeat.interval.ms': {
    type: duration,
    default: '5000',
    description: 'How often members of the consumer protocol are told to send a heartbeat.',
  },
  'group.consumer.min.heartbeat.interval.ms': {
    type: duration,
    default: '5000',
    description: 'The shortest consumer.heartbeat.interval.ms that a group may be given.',
  },
  'group.consumer.max.heartbeat.interval.ms': {
    type: duration,
    default: '15000',
    description: 'The longest consumer.heartbeat.interval.ms that a group may be given.',
  },
  'group.consumer.max.size': {
    type: int({ min: 1 }),
    default: '2147483647',
    description: 'The most members in one group of the consumer protocol.',
  },
  'group.consumer.assignors': {
    type: assignors,
    default: 'uniform,range',
    description: 'The assignors that members may ask for. The first serves groups that ask for none.',
  },
  'group.consumer.migration.policy': {
    type: migrationPolicy,
    default: 'bidirectional',
    description:
      'Whether a group with members may move from the classic protocol to the consumer protocol (upgrade), and back (downgrade).',
  },
} as const satisfies Record<string, BrokerSetting>;
