import { camelCase, type SettingTable } from '../../base/settings/setting-table';
import { oneOf } from '../../base/settings/setting-types';
import type { TlsContext } from '../../ports/tls';
import { TLS_SETTINGS } from '../../ports/tls-settings';
import { securityProtocol } from '../../protocol/security-protocols';
import type { ClientMechanism } from '../../rpc/sasl/client-mechanism';
import { MECHANISMS } from '../../rpc/sasl/configured-mechanism';
import { LOGIN_SETTINGS } from '../../rpc/sasl/login-settings';

export const SECURITY_SETTINGS = {
  'security.protocol': {
    type: securityProtocol,
    default: 'PLAINTEXT',
    description: "That of the brokers' listener. In code, `ssl` and `sasl` imply it.",
  },
  ...TLS_SETTINGS,
  'sasl.mechanism': {
    type: oneOf(...MECHANISMS),
    default: null,
    description: "How to log in. Required with SASL, since Java's default is Kerberos, which the client lacks.",
  },
  ...LOGIN_SETTINGS,
} as const satisfies SettingTable;

export const SECURITY_OPTIONS: readonly string[] = ['ssl', 'sasl', ...Object.keys(SECURITY_SETTINGS).map(camelCase)];

/** What a client has made of its security settings. Inspecting it shows no secret. */
export interface Security {
  readonly tls: TlsContext | undefined;
  readonly login: ClientMechanism | undefined;
}

export const NO_SECURITY: Security = { tls: undefined, login: undefined };
