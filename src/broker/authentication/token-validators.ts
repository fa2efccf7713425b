import type { Clock } from '../../ports/clock';
import type { JaasModule } from '../../rpc/sasl/jaas';
import { jwtPart, type JsonObject } from '../../rpc/sasl/json-object';
import type { TokenCheck, TokenValidator } from '../../rpc/sasl/oauth-server';
import { invalidSasl, type SaslSettings } from './mechanism-settings';
import type { SigningKeys } from './signing-keys';

const MAX_USER_CHARACTERS = 1024;

interface ClaimRules {
  readonly userClaim: string;
  readonly scopeClaim: string;
  readonly requiredScopes: readonly string[];
  readonly skewMs: number;
}

export function signedTokens(keys: SigningKeys, settings: SaslSettings, clock: Clock): TokenValidator {
  const { saslOauthbearerExpectedIssuer: issuer, saslOauthbearerClockSkewSeconds: clockSkewSeconds } = settings;
  const audiences = settings.saslOauthbearerExpectedAudience ?? [];
  const rules: ClaimRules = {
    userClaim: settings.saslOauthbearerSubClaimName,
    scopeClaim: settings.saslOauthbearerScopeClaimName,
    requiredScopes: [],
    skewMs: clockSkewSeconds * 1000,
  };
  return async (token) => {
    const verdict = await keys.verify(token, () => ({
      issuer: issuer ?? undefined,
      audiences,
      clockSkewSeconds,
      nowMs: clock.nowMs(),
    }));
    if (!('claims' in verdict)) return verdict;
    // It was issued for someone, and we can't know that it was for us.
    if (audiences.length === 0 && verdict.claims.aud !== undefined) {
      return { problem: 'it names an audience, and sasl.oauthbearer.expected.audience is not set' };
    }
    return checkClaims(verdict.claims, rules, clock.nowMs());
  };
}

/** Kafka's tokens for development. Nobody signs them, so anyone can be anyone. */
export function unsignedTokens({ options }: JaasModule, clock: Clock): TokenValidator {
  const rules: ClaimRules = {
    userClaim: options.get('unsecuredValidatorPrincipalClaimName') ?? 'sub',
    scopeClaim: options.get('unsecuredValidatorScopeClaimName') ?? 'scope',
    requiredScopes: wordsOf(options.get('unsecuredValidatorRequiredScope') ?? ''),
    skewMs: Number(options.get('unsecuredValidatorAllowableClockSkewMs') ?? 0),
  };
  if (!(rules.skewMs >= 0)) throw invalidSasl('unsecuredValidatorAllowableClockSkewMs must be 0 or more.');
  return (token) => {
    const claims = jwtPart(token, 1);
    const isUnsigned = /^[^.]+\.[^.]+\.$/.test(token) && jwtPart(token, 0)?.alg === 'none';
    if (!isUnsigned || claims === undefined) return { problem: 'it is not an unsecured JWT' };
    const nowMs = clock.nowMs();
    const { iat = 0 } = claims;
    if (typeof iat !== 'number' || iat * 1000 > nowMs + rules.skewMs + 1) {
      return { problem: 'its "iat" claim is not a time in the past' };
    }
    return checkClaims(claims, rules, nowMs);
  };
}

function checkClaims(claims: JsonObject, rules: ClaimRules, nowMs: number): TokenCheck {
  const { [rules.userClaim]: user, [rules.scopeClaim]: scope, exp } = claims;
  if (typeof user !== 'string' || user.trim() === '' || user.length > MAX_USER_CHARACTERS) {
    return { problem: `its "${rules.userClaim}" claim is not a name of 1 to ${MAX_USER_CHARACTERS} characters` };
  }
  const leftMs = typeof exp === 'number' ? exp * 1000 - nowMs : -Infinity;
  if (leftMs + rules.skewMs <= 0) return { problem: 'it has expired' };
  const scopes: unknown[] = typeof scope === 'string' ? wordsOf(scope) : Array.isArray(scope) ? scope : [];
  if (!rules.requiredScopes.every((required) => scopes.includes(required))) {
    return { problem: 'it lacks a required scope', status: 'insufficient_scope' };
  }
  // A token that only the skew lets in gets what is left of that.
  return { user, lifetimeMs: leftMs > 0 ? leftMs : leftMs + rules.skewMs };
}

function wordsOf(text: string): string[] {
  return text.split(' ').filter((word) => word !== '');
}
