import { messageOf } from '../../base/millrace-error';
import { quoted } from '../../base/settings/quoted';
import { isObject } from '../../client/arguments';
import { hostAndPort } from '../../ports/network';

export interface ListenerChoice {
  readonly listener: string | undefined;
  /** The tool's `security.protocol`. */
  readonly protocol: string;
}

interface Endpoint {
  readonly name: string;
  /** Millrace registers none, but a listener is often named after it. */
  readonly protocol: string | undefined;
  readonly address: string;
}

const PROTOCOL_NAME = /^(?:SASL_)?(?:PLAINTEXT|SSL)$/;

/** The listener that was named, or else the first that has the protocol, or else the first that may have it. */
export function addressIn(registration: string, path: string, { listener, protocol }: ListenerChoice): string {
  const endpoints = endpointsIn(registration, path);
  const chosen =
    listener === undefined
      ? (endpoints.find((each) => each.protocol === protocol.toUpperCase()) ??
        endpoints.find((each) => each.protocol === undefined))
      : endpoints.find(({ name }) => name === listener.toUpperCase());
  if (chosen !== undefined) return chosen.address;
  const names = quoted(endpoints.map(({ name }) => name).join());
  const problem =
    listener === undefined
      ? `for ${quoted(protocol)}, only ${names}. Set security.protocol in the file of --command-config, or use --listener`
      : `${quoted(listener)}, only ${names}`;
  throw new Error(`The broker at the ZooKeeper node ${quoted(path)} has no listener ${problem}.`);
}

function endpointsIn(registration: string, path: string): Endpoint[] {
  try {
    const fields = JSON.parse(registration) as Record<string, unknown>;
    const { endpoints, listener_security_protocol_map: protocols } = fields;
    const listed = Array.isArray(endpoints) && endpoints.length > 0 ? (endpoints as unknown[]) : [fields];
    return listed.map(namedAddress).map(([name, address]) => {
      const protocol = isObject(protocols) ? protocols[name] : name;
      return { name, address, protocol: PROTOCOL_NAME.exec(String(protocol))?.[0] };
    });
  } catch (cause) {
    const problem = `The ZooKeeper node ${quoted(path)} names no broker: ${messageOf(cause)}. Use --bootstrap-server.`;
    throw new Error(problem, { cause });
  }
}

/** Apache Kafka up to 3.9 registers each as `NAME://host:port`. */
function namedAddress(endpoint: unknown): [name: string, address: string] {
  const [, name, address] = /^([\w-]+):\/\/(.+)$/.exec(typeof endpoint === 'string' ? endpoint : '') ?? [];
  if (name !== undefined && address !== undefined) return [name, address];
  const { listener, host, port } = isObject(endpoint) ? endpoint : {};
  if (typeof host !== 'string' || typeof port !== 'number') throw new Error('it has no host and port');
  return [typeof listener === 'string' ? listener : '', hostAndPort(host, port)];
}
