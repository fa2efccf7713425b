import { Backoff } from '../../base/backoff';
import { quoted } from '../../base/settings/quoted';
import type { Refusal } from '../../base/settings/setting-types';
import type { ClientHost } from '../../ports/host';
import type { ClientMechanism } from './client-mechanism';
import { optionsWithPrefix, type JaasModule } from './jaas';
import type { LoginSettings } from './login-settings';
import { isValidExtension, oauthBearerMechanism } from './oauth-client';
import { plainMechanism } from './plain-client';
import { providerTls } from './provider-tls';
import { scramMechanism } from './scram-client';
import { TokenCache } from './token-cache';
import { readTokenFile, requestToken } from './token-endpoint';
import { unsecuredTokens } from './unsecured-token';

export const MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512', 'OAUTHBEARER'] as const;
export type MechanismName = (typeof MECHANISMS)[number];

export const NO_MODULE: JaasModule = { className: '', options: new Map() };

interface TokenSource {
  get(): Promise<string> | string;
  refused?(token: string): void;
}

type LoginHost = Pick<ClientHost, 'clock' | 'crypto' | 'logger' | 'tls' | 'web'>;

/**
 * The login that Kafka's settings describe. A problem is a whole sentence, and a store that can't be read throws a
 * MillraceError. The signal ends a request for a token.
 */
export function configuredMechanism(
  name: string,
  settings: LoginSettings,
  host: LoginHost,
  signal?: AbortSignal,
): ClientMechanism | Refusal {
  const known = MECHANISMS.find((each) => each === name);
  if (known === undefined) {
    return { problem: `Millrace has no SASL mechanism ${quoted(name)}. It has ${MECHANISMS.join(', ')}.` };
  }
  if (known === 'OAUTHBEARER') return configuredBearer(settings, host, signal);
  const { options } = settings.saslJaasConfig ?? NO_MODULE;
  const [username, password] = [options.get('username'), options.get('password')];
  if (!username || !password) return { problem: `${name} needs sasl.jaas.config with a username and a password.` };
  if (options.get('tokenauth')?.toLowerCase() === 'true') {
    return { problem: 'sasl.jaas.config asks for a delegation token, which Millrace does not have.' };
  }
  const credentials = { username, password };
  return known === 'PLAIN' ? plainMechanism(() => credentials) : scramMechanism(known, () => credentials, host.crypto);
}

function configuredBearer(settings: LoginSettings, host: LoginHost, signal?: AbortSignal): ClientMechanism | Refusal {
  const module = settings.saslJaasConfig ?? NO_MODULE;
  const { saslOauthbearerTokenEndpointUrl: url, saslLoginCallbackHandlerClass: handler } = settings;
  const isUnsecured =
    handler === 'OAuthBearerUnsecuredLoginCallbackHandler' ||
    (handler === null && url === null && optionsWithPrefix(module, 'unsecuredLogin').size > 0);
  const extensions = optionsWithPrefix(module, isUnsecured ? 'unsecuredLoginExtension_' : 'extension_');
  if (![...extensions].every(([name, value]) => isValidExtension(name, value))) {
    return { problem: 'An extension in sasl.jaas.config needs a name of letters and a value of printable ASCII.' };
  }
  const tokens = isUnsecured ? unsecuredTokens(module, host.clock) : issuedTokens(settings, host, signal);
  if ('problem' in tokens) return tokens;
  const source: TokenSource = typeof tokens === 'function' ? { get: tokens } : tokens;
  return oauthBearerMechanism(
    async () => ({ token: await source.get(), extensions: Object.fromEntries(extensions) }),
    (token) => source.refused?.(token),
  );
}

function issuedTokens(settings: LoginSettings, host: LoginHost, signal?: AbortSignal): TokenSource | Refusal {
  const url = settings.saslOauthbearerTokenEndpointUrl;
  if (url === null) return { problem: 'OAUTHBEARER needs sasl.oauthbearer.token.endpoint.url.' };
  const timeoutMs = settings.saslLoginConnectTimeoutMs + settings.saslLoginReadTimeoutMs;
  if (new URL(url).protocol === 'file:') return { get: () => readTokenFile(url, timeoutMs, host.web) };
  const { options } = settings.saslJaasConfig ?? NO_MODULE;
  const clientId = settings.saslOauthbearerClientCredentialsClientId ?? options.get('clientId');
  const clientSecret = settings.saslOauthbearerClientCredentialsClientSecret ?? options.get('clientSecret');
  if (!clientId || !clientSecret) {
    const names = 'sasl.oauthbearer.client.credentials.client.id and .client.secret';
    return { problem: `The token endpoint needs ${names}, or clientId and clientSecret in sasl.jaas.config.` };
  }
  const scope = settings.saslOauthbearerScope ?? options.get('scope');
  const encodesHeader = settings.saslOauthbearerHeaderUrlencode;
  const tls = providerTls(url, settings.saslJaasConfig ?? NO_MODULE, host.tls);
  const grant = { url, clientId, clientSecret, scope, encodesHeader, timeoutMs, tls, signal };
  return new TokenCache(
    () => requestToken(grant, host.web, host.clock),
    settings.saslLoginRefreshWindowFactor,
    new Backoff(settings.saslLoginRetryBackoffMs, settings.saslLoginRetryBackoffMaxMs),
    host,
  );
}
