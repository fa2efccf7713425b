import { Backoff } from '../../base/backoff';
import type { AccessImage } from '../../metadata/access-image';
import type { Host } from '../../ports/host';
import { NO_MODULE, type MechanismName } from '../../rpc/sasl/configured-mechanism';
import { optionsWithPrefix } from '../../rpc/sasl/jaas';
import { oauthServer, type TokenValidator } from '../../rpc/sasl/oauth-server';
import { plainServer } from '../../rpc/sasl/plain-server';
import { providerTls } from '../../rpc/sasl/provider-tls';
import { scramServer } from '../../rpc/sasl/scram-server';
import type { ServerMechanism } from '../../rpc/sasl/server-mechanism';
import { invalidSasl, prefixOf, type SaslSettings } from './mechanism-settings';
import { scramUsers } from './scram-users';
import { SigningKeys } from './signing-keys';
import { signedTokens, unsignedTokens } from './token-validators';

interface Offer {
  readonly listenerName: string;
  readonly mechanism: MechanismName;
  readonly settings: SaslSettings;
  readonly access: () => AccessImage;
  readonly signal: AbortSignal;
}

/** Rejects with a MillraceError if the settings don't say who may log in. */
export async function serverMechanism(offer: Offer, host: Host): Promise<ServerMechanism> {
  const { listenerName, mechanism, settings, access } = offer;
  const { crypto } = host;
  if (mechanism === 'OAUTHBEARER') return oauthServer(await tokenValidator(offer, host));
  if (mechanism !== 'PLAIN') {
    return scramServer(
      mechanism,
      scramUsers(mechanism, () => access().scramCredentials, crypto),
      crypto,
    );
  }
  const passwords = optionsWithPrefix(settings.saslJaasConfig ?? NO_MODULE, 'user_');
  if (passwords.size > 0) return plainServer(passwords, crypto);
  const name = `${prefixOf(listenerName, mechanism)}sasl.jaas.config`;
  throw invalidSasl(`Listener ${listenerName} offers PLAIN to nobody. List its users in ${name}, as user_NAME="…".`);
}

async function tokenValidator(
  { listenerName, mechanism, settings, signal }: Offer,
  host: Host,
): Promise<TokenValidator> {
  const { saslOauthbearerJwksEndpointUrl: url, saslServerCallbackHandlerClass: handler } = settings;
  const module = settings.saslJaasConfig ?? NO_MODULE;
  const isUnsecured =
    handler === 'OAuthBearerUnsecuredValidatorCallbackHandler' ||
    (handler === null && url === null && optionsWithPrefix(module, 'unsecured').size > 0);
  if (isUnsecured) {
    const validator = unsignedTokens(module, host.clock);
    host.logger.warn('A listener takes unsigned OAuth tokens, so anyone can log in as anyone', {
      listener: listenerName,
    });
    return validator;
  }
  const name = `${prefixOf(listenerName, mechanism)}sasl.oauthbearer.jwks.endpoint.url`;
  if (url === null)
    throw invalidSasl(`Listener ${listenerName} offers OAUTHBEARER with no keys to check. Set ${name}.`);
  const keys = new SigningKeys(
    {
      url,
      tls: providerTls(url, module, host.tls),
      timeoutMs: settings.saslLoginConnectTimeoutMs + settings.saslLoginReadTimeoutMs,
      refreshMs: settings.saslOauthbearerJwksEndpointRefreshMs,
      backoff: new Backoff(
        settings.saslOauthbearerJwksEndpointRetryBackoffMs,
        settings.saslOauthbearerJwksEndpointRetryBackoffMaxMs,
      ),
      signal,
    },
    host,
  );
  // A provider that is down mustn't keep the broker down too.
  const problem = new URL(url).protocol === 'file:' ? await keys.firstProblem() : undefined;
  if (problem !== undefined) throw invalidSasl(`The file in ${name} can't be used: ${problem}.`);
  return signedTokens(keys, settings, host.clock);
}
