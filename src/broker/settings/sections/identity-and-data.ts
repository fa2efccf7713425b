import { anyText, oneOf, refusal, splitList, type SettingType } from '../../../base/settings/setting-types';
import { int, long } from '../../../base/settings/whole-numbers';
import type { BrokerSetting } from './broker-setting';

const folderList: SettingType<readonly string[]> = {
  kind: 'list',
  accepts: 'a list of folders',
  parse(text) {
    const folders = splitList(text).filter((folder) => folder !== '');
    if (folders.length === 0) return refusal(this.accepts, text);
    if (/\p{Cc}/u.test(text)) {
      return refusal(this.accepts, text, 'A backslash may have been read as an escape: write / or \\\\ instead.');
    }
    if (folders.some((folder) => /^~(?:$|[/\\])|\$\{/.test(folder))) {
      return refusal(this.accepts, text, 'Neither ~ nor ${…} is expanded here: write the path in full.');
    }
    return { value: folders, text: folders.join(',') };
  },
};

export const IDENTITY_AND_DATA = {
  'broker.id': {
    type: int({ min: 0 }),
    default: '1',
    description: "This broker's id, which no other broker of the cluster may have. A data folder belongs to one id.",
  },
  'node.id': { type: int({ min: 0 }), default: '1', description: 'Another name for broker.id.' },
  'broker.rack': {
    type: anyText,
    default: null,
    description:
      "The rack that this broker is in. A partition's replicas are spread over as many racks as they can be.",
  },
  'log.dir': {
    type: folderList,
    default: './millrace-data',
    description: 'The data folders, unless log.dirs is set. A relative path starts at the working directory.',
  },
  'log.dirs': { type: folderList, default: null, description: 'The data folders. It wins over log.dir.' },
  'log.retention.check.interval.ms': {
    type: long({ min: 1, unit: 'ms' }),
    default: '300000',
    description: 'How often retention looks for segments to delete.',
  },
  'log.flush.offset.checkpoint.interval.ms': {
    type: int({ min: 0, unit: 'ms' }),
    default: '60000',
    description: 'How often the broker syncs each log that has changed, and records that point, where recovery starts.',
  },
  'producer.id.expiration.ms': {
    type: int({ min: 1, unit: 'ms' }),
    default: '86400000',
    dynamic: true,
    description: 'How long a partition remembers an idempotent producer that has stopped writing.',
  },
  'producer.id.expiration.check.interval.ms': {
    type: int({ min: 1, unit: 'ms' }),
    default: '600000',
    description: 'How often partitions look for producers to forget.',
  },
  'millrace.data.path': {
    type: oneOf('tuned', 'portable'),
    default: 'tuned',
    description:
      "With tuned, the broker reads into reused buffers and serves large fetches with sendfile, where the platform allows. With portable, it keeps to Node's public socket API.",
  },
} as const satisfies Record<string, BrokerSetting>;
