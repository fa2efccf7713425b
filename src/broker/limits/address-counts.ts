import { canonicalIp } from '../../base/ip-address';
import { refusal, type SettingType, splitList } from '../../base/settings/setting-types';

const LOOPBACK = ['127.0.0.1', '::1'];

/** `address:count,…`, by canonical address. */
export const addressCounts: SettingType<ReadonlyMap<string, number>> = {
  kind: 'string',
  accepts: 'a list of address:count',
  parse(text) {
    const counts = new Map<string, number>();
    for (const item of splitList(text)) {
      const [, name, count] = /^\[?([^\][]+?)\]?\s*:\s*(\d{1,10})$/.exec(item) ?? [];
      if (name === undefined) return refusal('a list such as 10.0.0.7:500,[::1]:20', item);
      const address = canonicalIp(name);
      if (address === undefined && name !== 'localhost') {
        return refusal('a list of IP addresses and counts', item, 'Host names are not looked up: write the address.');
      }
      for (const each of address === undefined ? LOOPBACK : [address]) counts.set(each, Number(count));
    }
    return { value: counts, text };
  },
};
