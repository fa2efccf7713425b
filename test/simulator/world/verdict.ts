/** What a simulation promises. A failure names the promise that was broken. */
export type Check =
  | 'one leader per epoch'
  | 'epochs never go back'
  | 'committed records never change'
  | 'in-sync and eligible replicas hold what was committed'
  | 'no write is doubled or reordered'
  | 'consumers see the log as it is'
  | 'end offsets never go back'
  | 'no acknowledged commit is lost'
  | 'no acknowledged admin change is lost'
  | 'transactions are atomic'
  | 'read_committed shows just what was committed'
  | 'no definite error for a commit that happened'
  | 'each input is processed once'
  | 'no transaction is left hanging'
  | 'every replica has the latest value of each key'
  | 'markers outlive their records'
  | 'tombstones stay for their time'
  | 'cleaning catches up'
  | 'one owner per partition'
  | 'groups converge'
  | 'no unexpected error'
  | 'progress after healing';

export interface Failure {
  readonly check: Check;
  readonly detail: string;
}

/** Keeps the first failure, which ends the simulation. Nothing is thrown, since a broker might catch it. */
export class Verdict {
  failure: Failure | undefined;

  fail(check: Check, detail: string) {
    this.failure ??= { check, detail };
  }
}
