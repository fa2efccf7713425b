import { quoted } from '../../base/settings/quoted';
import { LoginRefusedError, type ClientMechanism, type Provider } from './client-mechanism';

interface BearerCredentials {
  readonly token: string;
  readonly extensions?: Readonly<Record<string, string>> | undefined;
}

export const SEPARATOR = '\x01';
export const BEARER_TOKEN = /^[\w.~+/-]+=*$/;
const EXTENSION_NAME = /^(?!auth$)[A-Za-z]+$/;
const EXTENSION_VALUE = /^[ -~\t\r\n]+$/;

export function isValidExtension(name: string, value: string): boolean {
  return EXTENSION_NAME.test(name) && EXTENSION_VALUE.test(value);
}

/** RFC 7628. */
export function oauthBearerMechanism(
  credentials: Provider<BearerCredentials>,
  onRefused?: (token: string) => void,
): ClientMechanism {
  return {
    name: 'OAUTHBEARER',
    start() {
      let sent: BearerCredentials | undefined;
      return {
        async step(challenge) {
          if (sent === undefined) return firstMessage((sent = await credentials()));
          if (challenge.length === 0) return undefined;
          // A challenge is a refusal. Once we have acknowledged it, the server fails the login with its reason.
          onRefused?.(sent.token);
          return Buffer.from(SEPARATOR);
        },
      };
    },
  };
}

function firstMessage(credentials: Partial<BearerCredentials> | undefined): Buffer {
  const { token, extensions = {} } = credentials ?? {};
  if (typeof token !== 'string' || !BEARER_TOKEN.test(token)) {
    throw new LoginRefusedError('the OAuth token must be a bearer token alone, with no "Bearer" and no spaces');
  }
  const pairs = Object.entries(extensions).map(([name, value]) => {
    if (isValidExtension(name, value)) return `${name}=${value}`;
    const rule = 'must have a name of letters other than "auth", and a value of printable ASCII';
    throw new LoginRefusedError(`the SASL extension ${quoted(name)} ${rule}`);
  });
  return Buffer.from(['n,,', `auth=Bearer ${token}`, ...pairs, '', ''].join(SEPARATOR));
}
