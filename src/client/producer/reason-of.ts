import { messageOf } from '../../base/millrace-error';

/** For what the user's code threw, which may be an object that can't be turned into text. */
export function reasonOf(thrown: unknown): string {
  try {
    return messageOf(thrown);
  } catch {
    return 'a value that has no text';
  }
}
