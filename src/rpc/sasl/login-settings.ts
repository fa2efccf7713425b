import type { SettingTable, SettingValues } from '../../base/settings/setting-table';
import { anyText, flag, ratio, secret, type SettingType } from '../../base/settings/setting-types';
import { int, long } from '../../base/settings/whole-numbers';
import { jaasConfig } from './jaas';

/** A refusal doesn't show the text, since a URL can carry a login. */
export const webAddress: SettingType<string> = {
  kind: 'string',
  accepts: 'an https:, http: or file: URL',
  parse(text) {
    const url = URL.canParse(text) ? new URL(text) : undefined;
    if (!url || !['https:', 'http:', 'file:'].includes(url.protocol)) return { problem: `must be ${this.accepts}.` };
    return url.username || url.password
      ? { problem: 'must not hold a username or a password.' }
      : { value: text, text };
  },
};

/** One of Kafka's own classes, which stands for what it does there. Another would have to be run. */
export function kafkaClass(...simpleNames: string[]): SettingType<string> {
  return {
    kind: 'string',
    accepts: `Kafka's ${simpleNames.join(' or ')}`,
    parse(text) {
      const value = /^org\.apache\.kafka\.common\.security\.[a-z.]+\.(\w+)$/.exec(text)?.[1] ?? '';
      if (simpleNames.includes(value)) return { value, text };
      return { problem: `names a Java class, which Millrace can't run. It knows only ${this.accepts}.` };
    },
  };
}

/** What a client logs in with, and a broker when it connects to another. */
export const LOGIN_SETTINGS = {
  'sasl.jaas.config': {
    type: jaasConfig,
    default: null,
    description: 'The login module and its options, such as `username` and `password`.',
  },
  'sasl.login.callback.handler.class': {
    type: kafkaClass('OAuthBearerLoginCallbackHandler', 'OAuthBearerUnsecuredLoginCallbackHandler'),
    default: null,
    description: 'Not needed: with a token endpoint, tokens come from there.',
  },
  'sasl.oauthbearer.jwt.retriever.class': {
    type: kafkaClass('DefaultJwtRetriever', 'ClientCredentialsJwtRetriever', 'FileJwtRetriever'),
    default: null,
    description: "Not needed: the token endpoint's URL says whether it is a file.",
  },
  'sasl.oauthbearer.token.endpoint.url': {
    type: webAddress,
    default: null,
    description:
      "Where OAUTHBEARER gets its tokens, by OAuth's client-credentials grant. A file holds the token itself.",
  },
  'sasl.oauthbearer.client.credentials.client.id': {
    type: anyText,
    default: null,
    description: "The client's id at the token endpoint. Unset, it is the login module's `clientId`.",
  },
  'sasl.oauthbearer.client.credentials.client.secret': {
    type: secret,
    default: null,
    description: "The client's secret at the token endpoint. Unset, it is the login module's `clientSecret`.",
  },
  'sasl.oauthbearer.scope': {
    type: anyText,
    default: null,
    description: "The scope to ask the token endpoint for. Unset, it is the login module's `scope`.",
  },
  'sasl.oauthbearer.header.urlencode': {
    type: flag,
    default: 'false',
    description: 'Whether the id and the secret are URL-encoded in the Authorization header, as RFC 6749 asks.',
  },
  'sasl.login.connect.timeout.ms': {
    type: int({ min: 1, max: 3_600_000, unit: 'ms' }),
    default: '5000',
    description: 'A request to the identity provider may take this and the read timeout together.',
  },
  'sasl.login.read.timeout.ms': {
    type: int({ min: 1, max: 3_600_000, unit: 'ms' }),
    default: '5000',
    description: 'See the connect timeout.',
  },
  'sasl.login.retry.backoff.ms': {
    type: long({ min: 1, unit: 'ms' }),
    default: '100',
    description: 'The pause after the token endpoint has failed. It doubles with each failure.',
  },
  'sasl.login.retry.backoff.max.ms': {
    type: long({ min: 1, unit: 'ms' }),
    default: '10000',
    description: 'The longest such pause.',
  },
  'sasl.login.refresh.window.factor': {
    type: ratio,
    default: '0.8',
    description: "After this share of a token's lifetime, and at most 0.8, the next login gets a new token.",
  },
} as const satisfies SettingTable;

export type LoginSettings = SettingValues<typeof LOGIN_SETTINGS>;
