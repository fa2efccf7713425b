import { constants } from 'node:os';

/** One Ctrl-C under npm arrives twice, from the terminal and passed on by npm. That isn't a demand to hurry. */
const ECHO_WINDOW_MS = 500;

type SignalListener = (signal: NodeJS.Signals) => void;

/** Calls `stop` at the first SIGINT or SIGTERM. A second one ends the process. */
export function onStopSignal(stop: SignalListener, beforeForcedEnd?: SignalListener): void {
  let firstAtMs: number | undefined;
  const onSignal: SignalListener = (signal) => {
    if (firstAtMs === undefined) {
      firstAtMs = performance.now();
      stop(signal);
    } else if (performance.now() - firstAtMs > ECHO_WINDOW_MS) {
      beforeForcedEnd?.(signal);
      process.exit(128 + constants.signals[signal]);
    }
  };
  process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
}
