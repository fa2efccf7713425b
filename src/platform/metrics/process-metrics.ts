import { readdir } from 'node:fs/promises';
import { getHeapStatistics } from 'node:v8';
import type { MetricFamily } from '../../ports/metrics';
import { descriptorLimit } from '../descriptor-shares';

/**
 * Under the names that Prometheus's client libraries use. prom-client's default set isn't taken, since it starts observers
 * that can't be stopped and has names that promtool refuses.
 */
export async function processMetrics(): Promise<MetricFamily[]> {
  const openFiles = await readdir('/proc/self/fd').catch(() => undefined);
  const { user, system } = process.cpuUsage();
  const heap = getHeapStatistics();
  const maxFiles = descriptorLimit();
  return [
    single('process_cpu_seconds_total', 'CPU time used, in all threads.', (user + system) / 1e6),
    single('process_start_time_seconds', 'When the process started.', Math.round(performance.timeOrigin / 1000)),
    single('process_resident_memory_bytes', 'Resident memory.', process.memoryUsage.rss()),
    single('process_open_fds', 'Open file descriptors.', openFiles?.length),
    single('process_max_fds', 'The limit on open file descriptors.', maxFiles < Infinity ? maxFiles : undefined),
    single('nodejs_heap_size_used_bytes', "The used part of JavaScript's heap.", heap.used_heap_size),
    single('nodejs_heap_size_limit_bytes', 'The heap size at which the process ends.', heap.heap_size_limit),
    single('nodejs_external_memory_bytes', 'Buffers and other memory outside the heap.', heap.external_memory),
  ];
}

/** The value is undefined where the system doesn't tell it. */
function single(name: string, help: string, value: number | undefined): MetricFamily {
  const type = name.endsWith('_total') ? 'counter' : 'gauge';
  return { name, help, type, samples: value === undefined ? [] : [{ labels: {}, value }] };
}
