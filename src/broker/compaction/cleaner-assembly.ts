import type { ImageSource } from '../../metadata/cluster-image';
import type { Clock } from '../../ports/clock';
import { Cleaner } from '../../storage/compaction/cleaner';
import type { LogStore } from '../../storage/log-store';
import type { PeerLanes } from '../cluster/peer-lanes';
import type { LiveSettings } from '../settings/live-settings';
import { pollCleanedOffsets } from './replica-poll';

interface CleanerParts {
  readonly settings: LiveSettings;
  readonly cluster: ImageSource;
  readonly logs: LogStore;
  readonly lanes: PeerLanes;
}

export function assembleCleaner({ settings, cluster, logs, lanes }: CleanerParts, clock: Clock): Cleaner {
  const poll = { brokerId: settings.broker.brokerId, cluster, peers: lanes.open() };
  return new Cleaner(
    {
      limits: () => ({
        backoffMs: settings.broker.logCleanerBackoffMs,
        memoryBytes: settings.broker.logCleanerDedupeBufferSize,
        maxBytesPerSecond: settings.broker.logCleanerIoMaxBytesPerSecond,
      }),
      logs: () => (settings.broker.logCleanerEnable ? logs.logs() : []),
      replicasCleanedOffsets: (waiting) => pollCleanedOffsets(poll, waiting),
    },
    clock,
  );
}
