import type { Host } from '../ports/host';
import type { Logger } from '../ports/logger';
import { crc32c } from './checksum';
import { SystemClock } from './clock';
import { systemCompression } from './compression/compression';
import { systemCrypto } from './crypto';
import { descriptorShares } from './descriptor-shares';
import { NodeDisk } from './disk/node-disk';
import { nodeMetrics } from './metrics/node-metrics';
import { NodeNetwork } from './network/node-network';
import { systemRandom } from './random';
import { systemRegularExpressions } from './regular-expressions';
import { loadSystemCalls } from './system-calls';
import { systemJwt } from './jwt/jwt';
import { systemTls } from './tls/system-tls';
import { systemWeb } from './web';

interface NodeHostOptions {
  readonly logger: Logger;
  /** `tuned` falls back by itself, as far as the platform makes it. */
  readonly dataPath: 'tuned' | 'portable';
  /** False saves the time that loading them takes, where nothing would gain by them. */
  readonly wantsSystemCalls?: boolean;
  /** They divide the process's descriptors among them. */
  readonly brokersInProcess?: number | undefined;
}

export function nodeHost({ logger, dataPath, wantsSystemCalls = true, brokersInProcess }: NodeHostOptions): Host {
  const tuned = dataPath === 'tuned';
  const systemCalls = tuned && wantsSystemCalls ? loadSystemCalls() : undefined;
  const shares = descriptorShares(brokersInProcess);
  return {
    clock: new SystemClock(),
    random: systemRandom,
    disk: new NodeDisk(systemCalls, { maxOpenFiles: shares.files }),
    network: new NodeNetwork({ tuned, systemCalls, logger, maxConnections: shares.connections }),
    compression: systemCompression,
    crc32c,
    crypto: systemCrypto,
    tls: systemTls,
    jwt: systemJwt,
    web: systemWeb,
    regularExpressions: systemRegularExpressions,
    metrics: nodeMetrics(logger),
    logger,
  };
}
