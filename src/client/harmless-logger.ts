import type { Logger } from '../ports/logger';
import { ignore, isThenable } from './thenable';

/** The client logs halfway through its own steps, so a user's logger that throws or rejects loses only that entry. */
export function harmlessLogger(logger: Logger): Logger {
  const at =
    (level: keyof Logger): Logger[keyof Logger] =>
    (...entry) => {
      try {
        const result = (logger[level] as (...given: typeof entry) => unknown)(...entry);
        if (isThenable(result)) result.then(undefined, ignore);
      } catch {
        // There is nowhere else to report it.
      }
    };
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}
