import type { Host } from '../ports/host';
import type { Logger } from '../ports/logger';
import { crc32c } from './checksum';
import { SystemClock } from './clock';
import { systemCompression } from './compression/compression';
import { NodeDisk } from './disk/node-disk';
import { NodeNetwork } from './network/node-network';
import { systemRandom } from './random';
import { loadSystemCalls } from './system-calls';

export interface NodeHostOptions {
  readonly logger: Logger;
  /** `tuned` falls back by itself, as far as the platform makes it. */
  readonly dataPath: 'tuned' | 'portable';
}

export function nodeHost({ logger, dataPath }: NodeHostOptions): Host {
  const tuned = dataPath === 'tuned';
  const systemCalls = tuned ? loadSystemCalls() : undefined;
  return {
    clock: new SystemClock(),
    random: systemRandom,
    disk: new NodeDisk(systemCalls),
    network: new NodeNetwork({ tuned, systemCalls, logger }),
    compression: systemCompression,
    crc32c,
    logger,
  };
}
