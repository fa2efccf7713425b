import { Refusal } from './refusal';

const WINDOW_MS = 60_000;

/** The narrow limits come first, so that one guesser doesn't lock out everyone else. The last also bounds the memory. */
export const MAX_FAILURES = { ofUserAtAddress: 5, ofAddress: 30, inAll: 300 };

interface Failure {
  readonly user: string;
  readonly address: string;
  readonly atMs: number;
}

/** Limits the wrong passwords of any minute. An attempt that it refuses doesn't count, so a wait always ends. */
export class LoginThrottle {
  private failures: Failure[] = [];

  refuseIfSpent(user: string, address: string, nowMs: number): void {
    const inAll = (this.failures = this.failures.filter(({ atMs }) => nowMs - atMs < WINDOW_MS));
    const ofAddress = inAll.filter((failure) => failure.address === address);
    const ofUserAtAddress = ofAddress.filter((failure) => failure.user === user);
    const oldest =
      ofUserAtAddress.at(-MAX_FAILURES.ofUserAtAddress) ??
      ofAddress.at(-MAX_FAILURES.ofAddress) ??
      inAll.at(-MAX_FAILURES.inAll);
    if (oldest === undefined) return;
    const waitSeconds = Math.ceil((oldest.atMs + WINDOW_MS - nowMs) / 1000);
    throw new Refusal('TOO_MANY_REQUESTS', `Too many wrong passwords. Try again in ${waitSeconds} s.`);
  }

  noteFailure(user: string, address: string, atMs: number): void {
    this.failures.push({ user, address, atMs });
  }
}
