import type * as Re2 from 're2js';
import { loadPackage } from '../../../platform/load-package';
import type { Terminal } from '../../shell/terminal';
import type { Flags } from './flags';

/** Either verdict is the answer that was asked for, so both go to stdout. */
export function validateRegex({ validateRegex: regex = '', json }: Flags, terminal: Terminal): void {
  const problem = syntaxProblem(regex);
  if (problem !== null) terminal.exitCode = 1;
  if (json) terminal.printJson({ regex, isValid: problem === null, problem });
  else terminal.print(`The regular expression \`${regex}\` is ${problem === null ? 'valid' : `invalid: ${problem}`}.`);
}

function syntaxProblem(regex: string): string | null {
  const { RE2JS, RE2JSSyntaxException } = loadPackage('re2js') as typeof Re2;
  try {
    RE2JS.compile(regex);
    return null;
  } catch (error) {
    if (error instanceof RE2JSSyntaxException) return error.getDescription();
    throw error;
  }
}
