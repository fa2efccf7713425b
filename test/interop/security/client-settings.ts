import { readFileSync } from 'node:fs';
import type { KafkaConfig, SASLOptions } from 'kafkajs';
import { jaas, storeSettings, USER, type Mechanism, type Stores } from './credentials';

/** What a client needs to get in, whichever library it is. */
export interface Pass {
  readonly bootstrapServers: string;
  readonly isWrong?: boolean;
  readonly trusted?: Stores['ours'];
  readonly shown?: Stores['ours'];
  readonly login?: { readonly mechanism: Mechanism; readonly password: string; readonly tokenUrl?: string };
}

function commonSettings({ bootstrapServers, trusted, login }: Pass) {
  return {
    'bootstrap.servers': bootstrapServers,
    'security.protocol': `${login ? 'SASL_' : ''}${trusted ? 'SSL' : 'PLAINTEXT'}`,
    ...(login && { 'sasl.mechanism': login.mechanism }),
    ...(login?.tokenUrl && { 'sasl.oauthbearer.token.endpoint.url': login.tokenUrl }),
  };
}

export function javaSettings(pass: Pass): Record<string, string> {
  const { trusted, shown, login } = pass;
  const bearer = login?.tokenUrl && {
    'sasl.jaas.config': jaas('OAUTHBEARER'),
    'sasl.login.callback.handler.class': 'org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler',
    'sasl.oauthbearer.client.credentials.client.id': USER,
    'sasl.oauthbearer.client.credentials.client.secret': login.password,
  };
  return {
    ...commonSettings(pass),
    ...(trusted && storeSettings('truststore', trusted.trustStore)),
    ...(shown && storeSettings('keystore', shown.keyStore)),
    ...(login &&
      (bearer || { 'sasl.jaas.config': jaas(login.mechanism, { username: USER, password: login.password }) })),
  };
}

export function librdkafkaSettings(pass: Pass): Record<string, string> {
  const { trusted, shown, login } = pass;
  const bearer = login?.tokenUrl && {
    'sasl.oauthbearer.method': 'oidc',
    'sasl.oauthbearer.client.id': USER,
    'sasl.oauthbearer.client.secret': login.password,
  };
  return {
    ...commonSettings(pass),
    ...(trusted && { 'ssl.ca.location': trusted.ca }),
    ...(shown && { 'ssl.certificate.location': shown.cert, 'ssl.key.location': shown.key }),
    ...(login && (bearer || { 'sasl.username': USER, 'sasl.password': login.password })),
  };
}

export function kafkaJsConfig({ isWrong, trusted, shown, login }: Pass): Partial<KafkaConfig> {
  const own = shown && { cert: readFileSync(shown.cert), key: readFileSync(shown.key) };
  async function oauthBearerProvider() {
    const headers = { authorization: `Basic ${btoa(`${USER}:${login?.password}`)}` };
    const reply = await fetch(String(login?.tokenUrl), { method: 'POST', headers });
    return { value: ((await reply.json()) as { access_token: string }).access_token };
  }
  return {
    ssl: trusted && { ca: readFileSync(trusted.ca), ...own },
    sasl: login && ({ ...login, username: USER, oauthBearerProvider } as unknown as SASLOptions),
    ...(isWrong && { retry: { retries: 0 } }),
    // By default it renews 10 s early, which in a short session is before every request.
    reauthenticationThreshold: 1000,
  };
}
