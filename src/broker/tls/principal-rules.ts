import { quoted } from '../../base/settings/quoted';
import { refusal, type Refusal, type SettingType } from '../../base/settings/setting-types';

/** Undefined for a subject that it doesn't match. */
type PrincipalRule = (subject: string) => string | undefined;

const RULE = /\s*(?:DEFAULT|RULE:((?:\\.|[^\\/])*)\/((?:\\.|[^\\/])*)\/([LU]?)\/?)\s*(?:,[\s,]*|$)/y;
/** The rest of the escaped letters, and classes within classes, mean other things to Java than to JavaScript. */
const SAME_ESCAPES = 'bBdDsSwWfnrtuxk';

export const principalRules: SettingType<readonly PrincipalRule[]> = {
  kind: 'string',
  accepts: 'a list of RULE:pattern/replacement/[L or U] and DEFAULT',
  parse(text) {
    const source = text || 'DEFAULT';
    const scanner = new RegExp(RULE);
    const value: PrincipalRule[] = [];
    while (scanner.lastIndex < source.length) {
      const rest = source.slice(scanner.lastIndex);
      const match = scanner.exec(source);
      if (match === null) return refusal(this.accepts, rest.trim(), 'Write it like RULE:^CN=([^,]*).*$/$1/L,DEFAULT.');
      const [, pattern, replacement = '', letterCase] = match;
      const rule = pattern === undefined ? (subject: string) => subject : compile(pattern, replacement, letterCase);
      if ('problem' in rule) return rule;
      value.push(rule);
    }
    return { value, text };
  },
};

export function userNameOf(subject: string, rules: readonly PrincipalRule[]): string | undefined {
  for (const rule of rules) {
    const name = rule(subject);
    if (name !== undefined) return name;
  }
  return undefined;
}

function compile(pattern: string, replacement: string, letterCase: string | undefined): PrincipalRule | Refusal {
  const source = pattern.replace(/^\(\?i\)/, '');
  const flags = source === pattern ? '' : 'i';
  const unusable = { problem: `has the pattern ${quoted(pattern)}, which is not one that Java and JavaScript share.` };
  if (readsDifferently(source)) return unusable;
  let everywhere: RegExp;
  try {
    everywhere = new RegExp(source, `${flags}g`);
  } catch {
    return unusable;
  }
  const whole = new RegExp(`^(?:${source})$`, flags);
  const groupCount = (new RegExp(`${source}|`).exec('')?.length ?? 1) - 1;
  const template = replacement.replace(
    /\\(.)|\$\{(\w+)\}|\$(\d*)/g,
    (_all, escaped?: string, name?: string, digits = '') => {
      if (escaped !== undefined) return escaped === '$' ? '$$' : escaped;
      return name === undefined ? groupReference(digits as string, groupCount) : `$<${name}>`;
    },
  );
  return (subject) => {
    if (!whole.test(subject)) return undefined;
    const name = subject.replace(everywhere, template);
    return letterCase === 'L' ? name.toLowerCase() : letterCase === 'U' ? name.toUpperCase() : name;
  };
}

/** The longest start of the digits that numbers a group is one. With none, all of it is text. */
function groupReference(digits: string, groupCount: number): string {
  if (digits === '0') return '$&';
  const length = [2, 1].find((count) => count <= digits.length && Number(digits.slice(0, count)) <= groupCount);
  return length === undefined ? `$$${digits}` : `$${digits.slice(0, length).padStart(2, '0')}${digits.slice(length)}`;
}

function readsDifferently(source: string): boolean {
  const letters = [...source.matchAll(/\\(.)/g)].map(([, escaped = '']) => escaped).filter((one) => /[a-z]/i.test(one));
  return (
    letters.some((letter) => !SAME_ESCAPES.includes(letter)) ||
    /\[[^\]]*(?:\[|&&)|\[\^?\]/.test(source.replace(/\\./g, '_'))
  );
}
