import { inAnyCase, oneOf, type SettingType } from '../base/settings/setting-types';

export const SECURITY_PROTOCOLS = ['PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL'] as const;

export type SecurityProtocol = (typeof SECURITY_PROTOCOLS)[number];

/** Java takes it in any case, and librdkafka's users write it in lower case. */
export const securityProtocol: SettingType<SecurityProtocol> = inAnyCase(oneOf(...SECURITY_PROTOCOLS), (text) =>
  text.toUpperCase(),
);
