import { anyText, listOf, oneOf, splitList, type SettingType } from '../../../base/settings/setting-types';
import { int, long } from '../../../base/settings/whole-numbers';
import { MECHANISMS } from '../../../rpc/sasl/configured-mechanism';
import { kafkaClass, LOGIN_SETTINGS, webAddress } from '../../../rpc/sasl/login-settings';
import type { BrokerSetting } from './broker-setting';

const names: SettingType<readonly string[]> = {
  kind: 'list',
  accepts: 'a list',
  parse: (text) => ({ value: splitList(text), text: splitList(text).join(',') }),
};

export const SASL = {
  'sasl.enabled.mechanisms': {
    type: listOf(...MECHANISMS),
    default: null,
    description:
      'What a SASL listener offers. Each setting here may be set for one listener, or for one of its mechanisms: see [SASL](sasl.md).',
  },
  'sasl.mechanism.inter.broker.protocol': {
    type: oneOf(...MECHANISMS),
    default: null,
    description: 'How this broker logs in at the others. Unset, it is the first that the inter-broker listener offers.',
  },
  'java.security.auth.login.config': {
    type: anyText,
    default: null,
    description: 'A JAAS file with a `KafkaServer` section, for mechanisms that have no `sasl.jaas.config`.',
  },
  'connections.max.reauth.ms': {
    type: long({ min: 0, unit: 'ms' }),
    default: '0',
    description: "A client must log in again within this time. With 0, only a token's expiry ends a session.",
  },
  'connection.failed.authentication.delay.ms': {
    type: int({ min: 0, unit: 'ms' }),
    default: '100',
    description: 'The pause before a failed login is answered and its connection closed.',
  },
  'sasl.server.callback.handler.class': {
    type: kafkaClass(
      'OAuthBearerValidatorCallbackHandler',
      'OAuthBearerUnsecuredValidatorCallbackHandler',
      'PlainServerCallbackHandler',
      'ScramServerCallbackHandler',
    ),
    default: null,
    description: 'Not needed: with a JWKS endpoint, tokens are checked against its keys.',
  },
  'sasl.oauthbearer.jwt.validator.class': {
    type: kafkaClass('DefaultJwtValidator', 'BrokerJwtValidator'),
    default: null,
    description: 'Not needed: both mean the same.',
  },
  'sasl.oauthbearer.jwks.endpoint.url': {
    type: webAddress,
    default: null,
    description: 'The public keys that tokens must be signed with.',
  },
  'sasl.oauthbearer.jwks.endpoint.refresh.ms': {
    type: long({ min: 1, unit: 'ms' }),
    default: '3600000',
    description: 'How often the keys are read again. A token that none of them fits has them read at once.',
  },
  'sasl.oauthbearer.jwks.endpoint.retry.backoff.ms': {
    type: long({ min: 1, unit: 'ms' }),
    default: '100',
    description: 'The pause after the keys could not be read. It doubles with each failure.',
  },
  'sasl.oauthbearer.jwks.endpoint.retry.backoff.max.ms': {
    type: long({ min: 1, unit: 'ms' }),
    default: '10000',
    description: 'The longest such pause.',
  },
  'sasl.oauthbearer.expected.issuer': {
    type: anyText,
    default: null,
    description: "What a token's `iss` must be. Unset, it may be anything.",
  },
  'sasl.oauthbearer.expected.audience': {
    type: names,
    default: null,
    description: "A token's `aud` must name one of these. Unset, a token must have no audience.",
  },
  'sasl.oauthbearer.clock.skew.seconds': {
    type: int({ min: 0, unit: 'seconds' }),
    default: '30',
    description: "How far the issuer's clock may be from ours.",
  },
  'sasl.oauthbearer.sub.claim.name': { type: anyText, default: 'sub', description: 'The claim that names the user.' },
  'sasl.oauthbearer.scope.claim.name': {
    type: anyText,
    default: 'scope',
    description: 'The claim that lists the scopes. They grant nothing: ACLs do.',
  },
  ...LOGIN_SETTINGS,
} as const satisfies Record<string, BrokerSetting>;
