import { messageOf } from '../../base/millrace-error';
import { DiskError, type DiskFault } from '../../ports/disk';

/** Node reports EDQUOT by its number, which is this on Linux. */
const LINUX_QUOTA_ERRNO = -122;

const FAULT_BY_CODE: Readonly<Record<string, DiskFault>> = {
  ENOSPC: 'full',
  EDQUOT: 'full',
  ENOENT: 'missing',
  EMFILE: 'exhausted',
  ENFILE: 'exhausted',
  ENOMEM: 'exhausted',
};

export function toDiskError(cause: unknown, operation: string, path: string): DiskError {
  if (cause instanceof DiskError) return cause;
  const { code, errno } = cause as NodeJS.ErrnoException;
  const fault = errno === LINUX_QUOTA_ERRNO ? 'full' : (FAULT_BY_CODE[code ?? ''] ?? 'failed');
  // Node's message ends with the system call and, sometimes, the path.
  const reason = messageOf(cause).split(',', 1).join('');
  return new DiskError(fault, `Can't ${operation} ${path}: ${reason}`, { cause });
}

export function attempt<T>(operation: string, path: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw toDiskError(error, operation, path);
  }
}
