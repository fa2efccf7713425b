import { DiskError, type DiskFault } from '../ports/disk';

/** Bytes that were once safely on disk are wrong or gone. */
export class LogDamageError extends DiskError {
  constructor(
    readonly file: string,
    readonly position: number,
    readonly reason: string,
  ) {
    super('failed', `${file} is damaged at byte ${position}: ${reason}`);
  }
}

/** Whatever its cause, the system may have dropped the pages, and would call a second try a success. */
export class SyncFailedError extends DiskError {
  constructor(cause: DiskError) {
    super('failed', cause.message, { cause });
  }
}

/** Ends work that was under way when its segment was deleted or its log was closed. Nothing is wrong with the disk. */
export class ClosedError extends DiskError {
  constructor(path: string) {
    super('missing', `${path} is closed`);
  }
}

export function hasFault(error: unknown, fault: DiskFault): boolean {
  return error instanceof DiskError && error.fault === fault;
}
