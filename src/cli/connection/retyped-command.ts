import { mayHoldSecret } from '../../base/settings/quoted';
import type { Terminal } from '../shell/terminal';

/** The wrappers in bin/ set it to their own path. */
const INVOKED_AS = 'MILLRACE_INVOKED_AS';

/** The command as it was typed, ready to paste into a shell, with other words in the place of a flag and its value. */
export function retyped({ args, streams }: Terminal, flag: string, replacement: readonly string[]): string {
  const wrapper = streams.env[INVOKED_AS];
  const words = wrapper ? [wrapper, ...args.slice(1)] : ['millrace', ...args];
  const at = words.findIndex((word) => [flag, flag.slice(1)].includes(word.split('=')[0] ?? ''));
  words.splice(at, words[at]?.includes('=') ? 1 : 2, ...replacement);
  return words.map(shellWord).join(' ');
}

function shellWord(word: string): string {
  if (mayHoldSecret(word)) return '…';
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
