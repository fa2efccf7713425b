import { onStopSignal } from './stop-signals';
import type { Streams } from './terminal';

/** Node opens each stream when it is first read, which a broker needs for none of them. */
export function processStreams(): Streams {
  return {
    get stdin() {
      return process.stdin;
    },
    get stdout() {
      return process.stdout;
    },
    get stderr() {
      return process.stderr;
    },
    env: process.env,
    onInterrupt: (stop) => onStopSignal(stop),
  };
}
