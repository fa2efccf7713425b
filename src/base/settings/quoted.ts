const MAX_SHOWN_CHARACTERS = 120;

/** A stray backslash can join a line that holds a secret to the value before it, and URLs can carry a login. */
const MAY_HOLD_SECRET = /(?:password|passphrase|secret|jaas\.config|\.key)\s*[=:\s]|:\/\/[^,]*@/i;

export function mayHoldSecret(text: string): boolean {
  return MAY_HOLD_SECRET.test(text);
}

/** A user's text as a message may show it: on one line, cut short, and left out if it may hold a secret. */
export function quoted(text: string): string {
  const start = text.slice(0, MAX_SHOWN_CHARACTERS);
  if (mayHoldSecret(text.slice(0, MAX_SHOWN_CHARACTERS * 8))) return '(not shown: it may hold a secret)';
  return JSON.stringify(start.length < text.length ? `${start}…` : start);
}
