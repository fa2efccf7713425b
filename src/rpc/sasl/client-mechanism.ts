import type { Address } from '../../ports/network';

/** One login. It gets each token of the server and returns its next one, or undefined when it is content. */
interface ClientConversation {
  /** The first call gets no bytes, and must return a token. */
  step(challenge: Buffer): Promise<Buffer | undefined> | Buffer | undefined;
}

/** A way to log in. Every connection starts a conversation of its own, and another to renew its session. */
export interface ClientMechanism {
  /** As in `sasl.mechanism`. */
  readonly name: string;
  start(server: Address): ClientConversation;
}

/** Asked at each login, so that credentials can change while a client runs. */
export type Provider<Credentials> = () => Promise<Credentials> | Credentials;

export interface PasswordCredentials {
  readonly username: string;
  readonly password: string;
}

/** Thrown by a step when trying again is no use. Whatever else a step throws may pass. */
export class LoginRefusedError extends Error {
  override readonly name = 'LoginRefusedError';
}

/** What a provider returns is the user's own code's doing, and so may be anything. */
export async function passwordFrom(
  provider: Provider<Partial<PasswordCredentials> | undefined>,
): Promise<PasswordCredentials> {
  const { username, password } = (await provider()) ?? {};
  if (isUsable(username) && isUsable(password)) return { username, password };
  throw new LoginRefusedError('the username and the password must be text that is not empty and holds no NUL');
}

function isUsable(text: unknown): text is string {
  return typeof text === 'string' && text !== '' && !text.includes('\0');
}
