import { messageOf } from '../../base/millrace-error';
import { StateFolderError } from '../../ports/key-value-store';

export function unusable(operation: string, path: string, cause: unknown): StateFolderError {
  if (cause instanceof StateFolderError) return cause;
  const advice = 'Check the disk, its free space and the permissions of stateDir, and start again.';
  return new StateFolderError('unusable', `Can't ${operation} ${path}: ${messageOf(cause)}. ${advice}`, { cause });
}

export async function attempt<Result>(
  operation: string,
  path: string,
  action: () => Result | Promise<Result>,
): Promise<Result> {
  try {
    return await action();
  } catch (error) {
    throw unusable(operation, path, error);
  }
}
