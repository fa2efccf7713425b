import type { KeyObject, X509Certificate } from 'node:crypto';
import type { Password } from '../../ports/tls';

export interface StoreContent {
  readonly keys: KeyObject[];
  readonly certificates: X509Certificate[];
  /** Those that are there only as a key's issuers, and so are not trusted if the same file is a trust store. */
  readonly issuers: X509Certificate[];
}

/** Its message is the end of a sentence that starts with the store's name. */
export class StoreProblem extends Error {}

export function passwordProblem(what: string, password: Password | undefined): StoreProblem {
  const setting = password?.setting ?? 'its password';
  return new StoreProblem(
    password?.value === undefined ? `${what} a password. Set ${setting}.` : `${what} another password than ${setting}.`,
  );
}
