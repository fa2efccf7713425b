import type * as Koffi from 'koffi';
import { loadPackage } from './load-package';

const M_TRIM_THRESHOLD = -1;
const M_MMAP_THRESHOLD = -3;
/** Above the buffers of ordinary requests and batches, which stay as cheap to allocate as before. */
const OWN_MAPPING_BYTES = 4 * 1024 * 1024;
const TRIM_INTERVAL_MS = 30_000;

/**
 * Once glibc has freed a large block, it takes later ones of that size from each thread's heap, and keeps them there when
 * they are freed. A few large batches then cost 100 MB for good. Fixed thresholds make it hand such blocks back.
 * Smaller ones leave free pages between those in use, which stay resident until they are trimmed.
 * It changes the whole process, so it is for one that runs only brokers. Elsewhere than on glibc it does nothing.
 */
export function handBackLargeBlocks(trimIntervalMs = TRIM_INTERVAL_MS): void {
  if (process.platform !== 'linux' || process.env.MALLOC_MMAP_THRESHOLD_ !== undefined) return;
  try {
    const libc = (loadPackage('koffi') as typeof Koffi).load(null);
    const mallopt = libc.func('int mallopt(int, int)');
    mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_BYTES);
    mallopt(M_TRIM_THRESHOLD, 2 * OWN_MAPPING_BYTES);
    const trim = libc.func('int malloc_trim(size_t)');
    setInterval(() => void trim(0), trimIntervalMs).unref();
  } catch {
    // The package is optional, and another C library may lack the call.
  }
}
