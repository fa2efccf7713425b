export type Parameters = Readonly<Record<string, string | number | undefined>>;

export type TopicTab = 'records' | 'partitions' | 'groups' | 'settings';

/** People bookmark these, so they stay as docs/console.md has them. */
export const paths = {
  overview: (): string => '/',
  broker: (id: number): string => `/brokers/${id}`,
  topics: (parameters?: Parameters): string => withParameters('/topics', parameters),
  topic: (topic: string, tab: TopicTab = 'records', parameters?: Parameters): string =>
    withParameters(`/topics/${encodeURIComponent(topic)}/${tab}`, parameters),
  record: (topic: string, partition: number, offset: number): string =>
    `/topics/${encodeURIComponent(topic)}/records/${partition}/${offset}`,
  groups: (parameters?: Parameters): string => withParameters('/groups', parameters),
  // Not a part of the path, where a browser would resolve the ids "." and "..".
  group: (id: string, parameters?: Parameters): string => withParameters('/group', { id, ...parameters }),
};

/** Leaves out those that are undefined. */
export function withParameters(path: string, parameters: Parameters = {}): string {
  const given = Object.entries(parameters).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, `${value}`]],
  );
  return given.length === 0 ? path : `${path}?${new URLSearchParams(given).toString()}`;
}
