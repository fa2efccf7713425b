import { BEARER_TOKEN, isValidExtension, SEPARATOR } from './oauth-client';
import { unescapeName } from './sasl-name';
import { NO_TOKEN, type ServerMechanism, type Verdict } from './server-mechanism';

export type TokenCheck =
  | { readonly user: string; readonly lifetimeMs: number }
  /** The status is RFC 6750's, and `invalid_token` by default. */
  | { readonly problem: string; readonly status?: 'insufficient_scope' }
  | { readonly undecided: string };

export type TokenValidator = (token: string) => Promise<TokenCheck> | TokenCheck;

/** RFC 7628. Extensions are allowed, and mean nothing. */
export function oauthServer(validate: TokenValidator): ServerMechanism {
  return () => {
    let refusal: Verdict | undefined;
    return async (message) => {
      if (refusal !== undefined) return refusal;
      const first = parseFirst(message.toString());
      if (first === undefined) return { kind: 'refused', cause: 'an OAUTHBEARER message is malformed' };
      const check = await validate(first.token);
      if ('undecided' in check) return { kind: 'undecided', cause: check.undecided };
      if ('problem' in check) {
        // The client hears it as a challenge first, and must acknowledge that.
        const status = JSON.stringify({ status: check.status ?? 'invalid_token' });
        const cause = `the token is refused: ${check.problem}`;
        refusal = { kind: 'refused', cause, message: status };
        return { kind: 'challenge', token: Buffer.from(status), doom: cause };
      }
      if (first.identity !== '' && first.identity !== check.user) {
        return {
          kind: 'refused',
          cause: `${check.user} asked to act as another user`,
          message: `Authentication failed: Client requested an authorization id (${first.identity}) that is different from the token's principal name (${check.user})`,
        };
      }
      return { kind: 'accepted', token: NO_TOKEN, ...check };
    };
  };
}

function parseFirst(message: string): { identity: string; token: string } | undefined {
  const [header = '', ...pairs] = message.split(SEPARATOR);
  const opening = /^n,(?:a=([^,]+))?,$/.exec(header);
  const identity = unescapeName(opening?.[1] ?? '');
  if (opening === null || identity === undefined || pairs.pop() !== '' || pairs.pop() !== '') return undefined;
  let token: string | undefined;
  for (const pair of pairs) {
    const [, name = '', value = ''] = /^([^=]*)=(.*)$/s.exec(pair) ?? [];
    if (name === 'auth' && token === undefined) token = /^bearer +(\S*)$/i.exec(value)?.[1] ?? '';
    else if (!isValidExtension(name, value)) return undefined;
  }
  return token !== undefined && BEARER_TOKEN.test(token) ? { identity, token } : undefined;
}
