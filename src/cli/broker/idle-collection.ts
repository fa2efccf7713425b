import type * as V8 from 'node:v8';
import { loadPackage } from '../../platform/load-package';

/**
 * A minute after a load ends, Node 20 runs three full garbage collections in a row. The first frees the garbage; the others
 * cost twice as much again, only to hand spare pages back. Call this once started, as a changed flag slows later loading.
 * Other versions of V8 may not know the flag, and would complain on stderr.
 */
export function collectOnceWhenIdle(): void {
  if (!process.versions.v8.startsWith('11.3.')) return;
  (loadPackage('node:v8') as typeof V8).setFlagsFromString('--memory-reducer-single-gc');
}
