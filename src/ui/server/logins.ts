import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import type { User } from './console-options';
import { LoginThrottle } from './login-throttle';

export const LOGIN_LIFETIME_MS = 12 * 3_600_000;
export const MAX_LOGINS_OF_USER = 50;

/** Digests have one length, and how long it takes to compare or look up one says nothing of the secret. */
const digestOf = (secret: string): Buffer => createHash('sha256').update(secret, 'utf16le').digest();
const keyOf = (token: string): string => digestOf(token).toString('base64');

/** Who may log in, and which browsers have. They live in memory, so a restart logs everyone out. */
export class Logins {
  private readonly passwords: ReadonlyMap<string, Buffer>;
  /** What an unknown user's password is compared with, to take the same time. */
  private readonly decoy = randomBytes(32);
  /** Oldest first. */
  private readonly open = new Map<string, { readonly user: string; readonly endMs: number }>();
  private readonly throttle = new LoginThrottle();

  constructor(
    users: readonly User[],
    private readonly nowMs: () => number = Date.now,
  ) {
    this.passwords = new Map(users.map(({ name, password }) => [name, digestOf(password)]));
  }

  get areNeeded(): boolean {
    return this.passwords.size > 0;
  }

  knows(user: string): boolean {
    return this.passwords.has(user);
  }

  /** The new login's token, or undefined if the name or the password is wrong. */
  logIn({ name: user, password }: User, address: string): string | undefined {
    const nowMs = this.nowMs();
    this.throttle.refuseIfSpent(user, address, nowMs);
    if (!timingSafeEqual(digestOf(password), this.passwords.get(user) ?? this.decoy)) {
      this.throttle.noteFailure(user, address, nowMs);
      return undefined;
    }
    const token = randomBytes(32).toString('base64url');
    this.open.set(keyOf(token), { user, endMs: nowMs + LOGIN_LIFETIME_MS });
    const own = [...this.open].filter(([, login]) => login.user === user);
    for (const [key] of own.slice(0, -MAX_LOGINS_OF_USER)) this.open.delete(key);
    return token;
  }

  userOf(token: string): string | undefined {
    const login = this.open.get(keyOf(token));
    return login !== undefined && this.nowMs() < login.endMs ? login.user : undefined;
  }

  logOut(token: string): void {
    this.open.delete(keyOf(token));
  }
}
