import { channel, tracingChannel } from 'node:diagnostics_channel';
import type { Diagnostics, TraceChannel } from '../ports/diagnostics';
import type { ClientHost } from '../ports/host';
import type { Logger } from '../ports/logger';
import { crc32c } from './checksum';
import { LONGEST_TIMER_MS, SystemClock } from './clock';
import { systemCompression } from './compression/compression';
import { systemCrypto } from './crypto';
import { OutgoingNetwork } from './network/outgoing-network';
import { systemRandom } from './random';
import { systemTls } from './tls/system-tls';
import { systemWeb } from './web';

const diagnostics: Diagnostics = {
  channel,
  tracingChannel: <Context>(name: string) => tracingChannel(name) as unknown as TraceChannel<Context>,
};

export function nodeClientHost(logger: Logger): ClientHost {
  return {
    clock: new SystemClock(),
    random: systemRandom,
    network: new OutgoingNetwork(logger),
    compression: systemCompression,
    crc32c,
    crypto: systemCrypto,
    tls: systemTls,
    web: systemWeb,
    logger,
    diagnostics,
    holdProcess() {
      const timer = setInterval(() => undefined, LONGEST_TIMER_MS);
      return () => clearInterval(timer);
    },
  };
}
