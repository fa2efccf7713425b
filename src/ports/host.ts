import type { Crc32c } from './checksum';
import type { Clock } from './clock';
import type { Compression } from './compression';
import type { Crypto } from './crypto';
import type { Diagnostics } from './diagnostics';
import type { Disk } from './disk';
import type { Jwt } from './jwt';
import type { Logger } from './logger';
import type { Metrics } from './metrics';
import type { Network } from './network';
import type { Random } from './random';
import type { RegularExpressions } from './regular-expressions';
import type { Tls } from './tls';
import type { Web } from './web';

/** Everything outside a broker. A part takes the few that it uses, as `Pick<Host, 'clock' | 'disk'>`. */
export interface Host {
  readonly clock: Clock;
  readonly random: Random;
  readonly disk: Disk;
  readonly network: Network;
  readonly compression: Compression;
  readonly crc32c: Crc32c;
  readonly crypto: Crypto;
  readonly tls: Tls;
  readonly jwt: Jwt;
  readonly web: Web;
  readonly regularExpressions: RegularExpressions;
  /** Only a broker that is monitored needs it. */
  readonly metrics?: Metrics;
  readonly logger: Logger;
}

/** Everything outside a client. */
export interface ClientHost extends Pick<Host, 'clock' | 'random' | 'compression' | 'crc32c' | 'crypto' | 'logger'> {
  readonly network: Pick<Network, 'connect'>;
  readonly tls: Pick<Tls, 'load'>;
  readonly web: Web;
  readonly diagnostics: Diagnostics;
  /** Keeps the process alive until the result is called. Timers don't, and with every broker down no socket does. */
  holdProcess(): () => void;
}
