import type { LogEntry } from './recording-logger';

export const MONITORED = { 'millrace.metrics.listener': '127.0.0.1:0' };

interface Logged {
  readonly logger: { readonly entries: readonly LogEntry[] };
}

/** Of the broker's latest start. */
export const metricsPortOf = ({ logger }: Logged) =>
  Number(logger.entries.findLast(({ message }) => message.startsWith('Serving metrics'))?.fields.port);

export async function get(port: number, path: string) {
  const response = await fetch(`http://127.0.0.1:${port}${path}`);
  return { status: response.status, text: await response.text() };
}

/** The values by series, as the page writes them but without `millrace_`: `leaders`, `connections{listener="A"}`. */
export async function scrape(broker: Logged) {
  const { status, text } = await get(metricsPortOf(broker), '/metrics');
  if (status !== 200) throw new Error(`The scrape failed with ${status}: ${text}`);
  const values: Record<string, number> = {};
  for (const line of text.split('\n').filter((each) => each !== '' && !each.startsWith('#'))) {
    const cut = line.lastIndexOf(' ');
    const series = line.slice(0, cut).replace(/^millrace_/, '');
    if (series in values) throw new Error(`The page has ${series} twice`);
    values[series] = Number(line.slice(cut + 1));
  }
  return values;
}
