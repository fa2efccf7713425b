import { flag, positiveNumber } from '../../../base/settings/setting-types';
import { long } from '../../../base/settings/whole-numbers';
import type { BrokerSetting } from './broker-setting';

export const CLEANER = {
  'log.cleaner.enable': {
    type: flag,
    default: 'true',
    description: "With false, this broker compacts nothing, and its partitions' other replicas keep their tombstones.",
  },
  'log.cleaner.backoff.ms': {
    type: long({ min: 0, unit: 'ms' }),
    default: '15000',
    dynamic: true,
    description: 'How long the cleaner rests when no log is due. It rests 50 ms at the least.',
  },
  'log.cleaner.dedupe.buffer.size': {
    type: long({ min: 1024, unit: 'bytes' }),
    default: '134217728',
    dynamic: true,
    description:
      'The memory that the cleaner may take for a pass, unless one batch is larger than an eighth of it. More keys take more passes.',
  },
  'log.cleaner.io.max.bytes.per.second': {
    type: positiveNumber,
    default: '1.7976931348623157E308',
    dynamic: true,
    description: 'The most that the cleaner reads and writes in a second, together.',
  },
} as const satisfies Record<string, BrokerSetting>;
