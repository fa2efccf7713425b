import { MAX_PORT } from '../../base/ip-address';
import { refusal, splitList, type SettingType } from '../../base/settings/setting-types';
import type { Endpoint } from '../../metadata/cluster-image';

const ENDPOINT = /^([\w-]+):\/\/(?:\[([\da-f:.]+(?:%[\w.-]+)?)\]|([\w.-]*)):(\d{1,5})$/i;
const PROTOCOL_PAIR = /^([\w-]+)\s*:\s*(PLAINTEXT|SSL|SASL_PLAINTEXT|SASL_SSL)$/;

/** 0.0.0.0 or ::, however it is spelled. */
export function isWildcardAddress(host: string): boolean {
  return /^[0.:]+$/.test(host);
}

export function isLoopback(host: string): boolean {
  return /^(?:localhost|127\.[\d.]+|::1)$/i.test(host);
}

export const endpointList: SettingType<readonly Endpoint[]> = {
  kind: 'list',
  accepts: 'a list of NAME://host:port',
  parse(text) {
    const items = splitList(text).filter((item) => item !== '');
    if (items.length === 0) return refusal(this.accepts, text);
    const endpoints: Endpoint[] = [];
    for (const item of items) {
      const [, name, ipv6, host, port] = ENDPOINT.exec(item) ?? [];
      if (name === undefined) {
        return refusal(this.accepts, item, 'Write it like PLAINTEXT://127.0.0.1:9092 or PLAINTEXT://[::1]:9092.');
      }
      if (Number(port) > MAX_PORT) return refusal(`on a port from 0 to ${MAX_PORT}`, item);
      const listenerName = name.toUpperCase();
      if (endpoints.some((endpoint) => endpoint.listenerName === listenerName)) {
        return { problem: `has two entries named ${listenerName}. Give each a name of its own.` };
      }
      endpoints.push({ listenerName, host: ipv6 ?? host ?? '', port: Number(port) });
    }
    return { value: endpoints, text: items.join(',') };
  },
};

export const protocolMap: SettingType<ReadonlyMap<string, string>> = {
  kind: 'string',
  accepts: 'a list of NAME:PROTOCOL',
  parse(text) {
    const protocols = new Map<string, string>();
    for (const item of splitList(text).filter((pair) => pair !== '')) {
      const [, name, protocol] = PROTOCOL_PAIR.exec(item.toUpperCase()) ?? [];
      if (name === undefined || protocol === undefined) {
        return refusal(this.accepts, item, 'Write it like INTERNAL:PLAINTEXT.');
      }
      if (protocols.has(name)) return { problem: `has two entries named ${name}. Keep one.` };
      protocols.set(name, protocol);
    }
    return { value: protocols, text };
  },
};
