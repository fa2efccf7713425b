import { canonicalIp } from '../../base/ip-address';
import type { Pace } from '../overview/attention';
import type { RecordTimes } from '../records/record-times';

export const DEFAULT_HOST = '127.0.0.1';

/** Plain data, so that a broker can send it to its console's process. */
export interface ConsoleOptions {
  readonly host?: string | undefined;
  readonly port: number;
  /** If `port` is taken, any free one will do. */
  readonly mayChangePort?: boolean | undefined;
  readonly isReadOnly: boolean;
  /** With any, a browser must log in. */
  readonly users?: readonly User[] | undefined;
  /** Where else browsers find it, each like `https://kafka.example.com`. */
  readonly publicOrigins?: readonly string[] | undefined;
  /** In PEM. */
  readonly tls?: { readonly cert: string; readonly key: string } | undefined;
  readonly assetsFolder: string;
  /** For the top bar. */
  readonly clusterAddresses?: readonly string[] | undefined;
  readonly pace?: Pace | undefined;
  readonly recordTimes?: RecordTimes | undefined;
}

export interface User {
  readonly name: string;
  readonly password: string;
}

export const MAX_USER_NAME_LENGTH = 200;
export const MAX_PASSWORD_LENGTH = 1000;

type Reach = Pick<ConsoleOptions, 'host' | 'publicOrigins' | 'tls'>;

/** By its spelling alone: any other name may resolve elsewhere tomorrow. */
export function isLoopback(host: string): boolean {
  const address = canonicalIp(withoutBrackets(host));
  return host.toLowerCase() === 'localhost' || address === '::1' || address?.startsWith('127.') === true;
}

export function withoutBrackets(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}

/** Whether other machines can reach it, which it only allows with a login. */
export function isExposed({ host = DEFAULT_HOST, publicOrigins = [] }: Reach): boolean {
  return !isLoopback(host) || publicOrigins.length > 0;
}

export function sendsLoginsInClear({ host = DEFAULT_HOST, publicOrigins = [], tls }: Reach): boolean {
  const isOpenWay = ({ protocol, hostname }: URL): boolean => protocol === 'http:' && !isLoopback(hostname);
  return (tls === undefined && !isLoopback(host)) || publicOrigins.some((origin) => isOpenWay(new URL(origin)));
}
