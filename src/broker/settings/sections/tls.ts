import { flag, inAnyCase, oneOf } from '../../../base/settings/setting-types';
import { int } from '../../../base/settings/whole-numbers';
import { TLS_SETTINGS } from '../../../ports/tls-settings';
import { securityProtocol } from '../../../protocol/security-protocols';
import { principalRules } from '../../tls/principal-rules';
import type { BrokerSetting } from './broker-setting';

export const TLS = {
  'security.inter.broker.protocol': {
    type: securityProtocol,
    default: null,
    description: 'Brokers use the listener of this name among themselves. The other way is inter.broker.listener.name.',
  },
  ...TLS_SETTINGS,
  'ssl.client.auth': {
    type: inAnyCase(oneOf('none', 'requested', 'required'), (text) => text.toLowerCase()),
    default: 'none',
    description:
      "Whether clients may or must show a certificate. A SASL_SSL listener heeds it only with the listener's prefix.",
  },
  'ssl.principal.mapping.rules': {
    type: principalRules,
    default: 'DEFAULT',
    description: "How a client certificate's subject becomes a user name. The first rule that matches applies.",
  },
  'ssl.allow.dn.changes': {
    type: flag,
    default: 'false',
    description: 'Whether a running broker takes a new certificate with another subject.',
  },
  'ssl.allow.san.changes': {
    type: flag,
    default: 'false',
    description: "Whether a running broker takes a new certificate that lacks some of the old one's names.",
  },
  'millrace.ssl.reload.interval.ms': {
    type: int({ min: 0, unit: 'ms' }),
    default: '5000',
    perListener: true,
    description: "How often the stores' files are checked for a change; 0 for never.",
  },
  'millrace.ssl.handshake.timeout.ms': {
    type: int({ min: 1, unit: 'ms' }),
    default: '10000',
    perListener: true,
    description: 'Close a connection whose TLS handshake takes longer.',
  },
} as const satisfies Record<string, BrokerSetting>;
