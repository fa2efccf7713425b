import type { Refusal } from '../../base/settings/setting-types';
import type { Clock } from '../../ports/clock';
import { optionsWithPrefix, type JaasModule } from './jaas';

const DEFAULT_LIFETIME_SECONDS = 3600;

/** Makes the unsigned tokens that Kafka offers for development, from a login module's `unsecuredLogin…` options. */
export function unsecuredTokens(module: JaasModule, clock: Clock): (() => string) | Refusal {
  const claimsOf = (kind: string, read: (text: string) => unknown): [string, unknown][] =>
    [...optionsWithPrefix(module, `unsecuredLogin${kind}Claim_`)].map(([name, text]) => [name, read(text)]);
  const claims = Object.fromEntries([
    ...claimsOf('String', String),
    ...claimsOf('Number', Number),
    // A list starts with the character that parts it.
    ...claimsOf('List', (text) => (text.length < 2 ? [] : text.slice(1).split(text.charAt(0)))),
  ]);
  const lifetimeSeconds = Number(module.options.get('unsecuredLoginLifetimeSeconds') ?? DEFAULT_LIFETIME_SECONDS);
  if ([lifetimeSeconds, ...Object.values(claims)].some(Number.isNaN)) {
    return { problem: 'sasl.jaas.config has an unsecuredLogin option that must be a number and is not.' };
  }
  const encoded = (part: object): string => Buffer.from(JSON.stringify(part)).toString('base64url');
  return () => {
    const nowSeconds = clock.nowMs() / 1000;
    return `${encoded({ alg: 'none' })}.${encoded({ ...claims, iat: nowSeconds, exp: nowSeconds + lifetimeSeconds })}.`;
  };
}
