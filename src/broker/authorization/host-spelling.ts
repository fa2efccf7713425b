const GROUP_COUNT = 8;

/**
 * One spelling for each address. ACLs that were written for Kafka have IPv6 addresses in full, as Java prints them,
 * and our sockets report the short form. A zone is left out.
 */
export function canonicalHost(host: string): string {
  if (!host.includes(':')) return host;
  const [address = ''] = host.toLowerCase().split('%', 1);
  const [head = [], tail = []] = address.split('::', 2).map((half) => (half === '' ? [] : half.split(':')));
  const gap = address.includes('::') ? Math.max(0, GROUP_COUNT - head.length - tail.length) : 0;
  return [...head, ...Array<string>(gap).fill('0'), ...tail].map((group) => group.replace(/^0+(?=.)/, '')).join(':');
}
