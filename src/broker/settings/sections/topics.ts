import { flag } from '../../../base/settings/setting-types';
import { int } from '../../../base/settings/whole-numbers';
import { MAX_PARTITIONS, MAX_PARTITIONS_PER_REQUEST } from '../../../controller/topics/partition-limits';
import type { BrokerSetting } from './broker-setting';

export const TOPICS = {
  'auto.create.topics.enable': {
    type: flag,
    default: 'true',
    description: "Create a topic when a client asks for its metadata and it doesn't exist.",
  },
  'num.partitions': {
    type: int({ min: 1, max: MAX_PARTITIONS_PER_REQUEST }),
    default: '1',
    description: 'The partitions of a topic that is created without a count.',
  },
  'default.replication.factor': {
    type: int({ min: 1, max: 32_767 }),
    default: '1',
    description: 'The replicas of a topic that is created without a count. More than there are brokers is refused.',
  },
  'millrace.max.partitions': {
    type: int({ min: 1, max: MAX_PARTITIONS }),
    default: String(MAX_PARTITIONS),
    description:
      "The most partitions in the cluster. Internal topics count, but are never refused. The controller's value holds, so give every broker the same.",
  },
  'delete.topic.enable': { type: flag, default: 'true', description: 'Whether topics may be deleted.' },
} as const satisfies Record<string, BrokerSetting>;
