import { setImmediate as nextTurn } from 'node:timers/promises';
import type * as PromClient from 'prom-client';
import type { MetricFamily } from '../../ports/metrics';
import { loadPackage } from '../load-package';

const SAMPLES_PER_TURN = 1000;
const HEADING = /^# HELP .*\n# TYPE .*\n/;

const { Registry } = loadPackage('prom-client') as typeof PromClient;

export const CONTENT_TYPE: string = Registry.PROMETHEUS_CONTENT_TYPE;

/** The families in Prometheus's text format, written in slices so that requests are served meanwhile. */
export async function expose(families: readonly MetricFamily[]): Promise<Buffer> {
  const pieces: Buffer[] = [];
  let sinceTurn = 0;
  for (const family of families) {
    // A family with no samples still gets its heading, by which tools know that it exists.
    for (let start = 0; start === 0 || start < family.samples.length; start += SAMPLES_PER_TURN) {
      const samples = family.samples.slice(start, start + SAMPLES_PER_TURN);
      const text = await format({ ...family, samples });
      pieces.push(Buffer.from(start === 0 ? text : text.replace(HEADING, '')));
      sinceTurn += samples.length;
      if (sinceTurn < SAMPLES_PER_TURN) continue;
      sinceTurn = 0;
      await nextTurn();
    }
  }
  return Buffer.concat(pieces);
}

/** The library's own counters hash their labels on each change, which is too slow for the path of a request. */
function format({ name, help, type, samples }: MetricFamily): Promise<string> {
  const values = samples.map(({ labels, value, suffix = '' }) => ({ metricName: name + suffix, labels, value }));
  const registry = new Registry();
  registry.registerMetric({ name, get: () => ({ name, help, type, values }) } as unknown as PromClient.Metric);
  return registry.metrics();
}
