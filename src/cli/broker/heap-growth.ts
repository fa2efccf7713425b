import type * as V8 from 'node:v8';
import { loadPackage } from '../../platform/load-package';
import { compactHeapRegularly } from './heap-compaction';

const HEAP_GROWTH_PERCENT = 50;
/** That of Node 26. A later one may not know the flags, and would complain on stderr. */
const LAST_KNOWN_V8 = 14;

/**
 * V8 lets the heap grow to between 1.1 and 4 times what is in use before it collects again, by how fast its last collections
 * happened to be. Under a steady load, that moves resident memory by 60 MB for minutes at a time. A fixed share holds it level.
 */
export function fixHeapGrowth(): void {
  const isChosen = process.execArgv.some((flag) => /^--heap[-_]growing[-_]percent/.test(flag));
  if (parseInt(process.versions.v8) > LAST_KNOWN_V8) return;
  compactHeapRegularly();
  if (isChosen) return;
  (loadPackage('node:v8') as typeof V8).setFlagsFromString(`--heap-growing-percent=${HEAP_GROWTH_PERCENT}`);
}

/**
 * Once most objects from a place in the code have outlived a young collection, V8 makes its later ones in the old generation.
 * After one spell of waiting requests, each dead request then keeps its young parts alive, and full collections come every second.
 */
export function allocateYoung(): void {
  if (parseInt(process.versions.v8) > LAST_KNOWN_V8) return;
  (loadPackage('node:v8') as typeof V8).setFlagsFromString('--no-allocation-site-pretenuring');
}
