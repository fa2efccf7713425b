const MAX_CHARACTERS = 2000;

/** The user's code can throw anything, even an object that has no text. */
export function textOf(thrown: unknown): string {
  try {
    return String(thrown).slice(0, MAX_CHARACTERS);
  } catch {
    return 'a value that has no text';
  }
}
