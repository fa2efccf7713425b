import { JOSEError, JWKSMultipleMatchingKeys, JWKSNoMatchingKey, JWSSignatureVerificationFailed } from 'jose/errors';
import { createLocalJWKSet } from 'jose/jwks/local';
import { jwtVerify, type JWTVerifyOptions } from 'jose/jwt/verify';
import type { JwtKeys, JwtRules, JwtVerdict } from '../../ports/jwt';

type KeySet = ReturnType<typeof createLocalJWKSet>;

/** Public-key signatures only: with HMAC, whoever can read the keys could sign. */
const ALGORITHMS = [
  ...['RS', 'PS', 'ES'].flatMap((family) => [256, 384, 512].map((bits) => `${family}${bits}`)),
  ...['EdDSA', 'Ed25519'],
];
/** How many keys a token that names none is tried against. */
const MAX_KEYS_TRIED = 8;

export function joseKeys(text: string): JwtKeys {
  const keys = createLocalJWKSet(JSON.parse(text) as Parameters<typeof createLocalJWKSet>[0]);
  return { verify: (token, rules) => verify(token, keys, optionsOf(rules)).catch(refusalOf) };
}

function optionsOf({ issuer, audiences, clockSkewSeconds, nowMs }: JwtRules): JWTVerifyOptions {
  return {
    algorithms: ALGORITHMS,
    clockTolerance: clockSkewSeconds,
    currentDate: new Date(nowMs),
    requiredClaims: ['exp', 'iat'],
    ...(issuer !== undefined && { issuer }),
    ...(audiences.length > 0 && { audience: [...audiences] }),
  };
}

async function verify(token: string, keys: KeySet, options: JWTVerifyOptions): Promise<JwtVerdict> {
  try {
    return { claims: (await jwtVerify(token, keys, options)).payload };
  } catch (error) {
    if (!(error instanceof JWKSMultipleMatchingKeys)) throw error;
    let tried = 0;
    for await (const key of error) {
      try {
        return { claims: (await jwtVerify(token, key, options)).payload };
      } catch (failure) {
        if (!(failure instanceof JWSSignatureVerificationFailed)) throw failure;
      }
      if (++tried === MAX_KEYS_TRIED) break;
    }
    throw new JWSSignatureVerificationFailed();
  }
}

function refusalOf(error: unknown): JwtVerdict {
  const mayBeNewKey = error instanceof JWKSNoMatchingKey || error instanceof JWSSignatureVerificationFailed;
  // The library's other messages can quote the token's header.
  const isQuotable = mayBeNewKey || (error instanceof JOSEError && 'claim' in error);
  const code = error instanceof JOSEError ? error.code : 'its key is unusable';
  return { problem: isQuotable ? error.message : `it can't be verified (${code})`, mayBeNewKey };
}
