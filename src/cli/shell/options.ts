import { InvalidArgumentError, Option, type Command } from 'commander';
import { quoted } from '../../base/settings/quoted';
import type { SettingEntry } from '../../base/settings/setting-table';

export const MAX_INT32 = 2 ** 31 - 1;

/** A flag that may be given several times. Its value is the list of them, or undefined. */
export class RepeatableOption extends Option {
  constructor(flags: string, description: string, parse: (text: string) => unknown = (text) => text) {
    super(flags, `${description}; repeat it for more`);
    this.argParser((text, earlier: unknown[] | undefined) => [...(earlier ?? []), parse(text)]);
  }
}

/** A parser for a flag's value. */
export function wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^[-+]?\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    const range = max === Number.MAX_SAFE_INTEGER ? `, ${min} or more` : ` from ${min} to ${max}`;
    throw new InvalidArgumentError(`It must be a whole number${range}.`);
  };
}

/** The values of a repeatable `flag <key=value>`. A wrong one isn't shown, as it may be a secret. */
export function keyValueEntries(flag: string, texts: readonly string[] | undefined, example: string): SettingEntry[] {
  return (texts ?? []).map((text, index) => {
    const separator = text.indexOf('=');
    if (separator < 1) throw new Error(`${flag} number ${index + 1} must be key=value, like ${flag} ${example}.`);
    return { name: text.slice(0, separator).trim(), value: text.slice(separator + 1), origin: flag };
  });
}

/** Tests whole names. Kafka's tools take a comma for `|`, and drop quotes that a script has left around the pattern. */
export function namePattern(flag: string, text: string): RegExp {
  const source = text
    .trim()
    .replace(/^["']+|["']+$/g, '')
    .replace(/,(?![^{]*\})/g, '|');
  try {
    return new RegExp(`^(?:${new RegExp(source.replaceAll(' ', '')).source})$`);
  } catch (cause) {
    throw new Error(`${flag} ${quoted(text)} is not a valid regular expression.`, { cause });
  }
}

/** Whether the user typed it. A default doesn't count. */
export function isGiven(command: Command, flag: string): boolean {
  return command.getOptionValueSource(new Option(flag).attributeName()) === 'cli';
}

/** The one of these flags that was given. */
export function chosenFlag<const Flag extends string>(command: Command, flags: readonly Flag[]): Flag {
  const [chosen, other] = flags.filter((flag) => isGiven(command, flag));
  if (chosen === undefined) throw new Error(`Give one of ${flags.join(', ')}. --help has examples.`);
  if (other !== undefined) throw new Error(`${chosen} and ${other} can't be used together.`);
  return chosen;
}

/** `owners` lists, for each flag that only some actions take, those actions. */
export function refuseStrayFlags(
  command: Command,
  action: string,
  owners: Readonly<Record<string, readonly string[]>>,
): void {
  for (const [flag, actions] of Object.entries(owners)) {
    if (!isGiven(command, flag) || actions.includes(action)) continue;
    throw new Error(`${flag} doesn't go with ${action}. It is for ${actions.join(', ')}.`);
  }
}

/** The value of a flag that `action` can't do without. */
export function needed<Value>(value: Value | undefined, flag: string, action: string): Value {
  if (value === undefined) throw new Error(`${action} needs ${flag}.`);
  return value;
}

/** Commander keeps the last value, so `--delete --topic a --topic b` would pass over one topic in silence. */
export function refuseRepeatedOptions(command: Command): void {
  for (const option of command.options) {
    if (!option.required || option.variadic || option instanceof RepeatableOption) continue;
    let count = 0;
    command.on(`option:${option.name()}`, () => {
      if (++count > 1) throw new Error(`--${option.name()} is given more than once.`);
    });
  }
}

/** Kafka's tools also take `-topic` for `--topic`, and `kafka-server-start.sh` is often given `-override`. */
export function withDoubleDashes(args: readonly string[], command: Command): string[] {
  const options = [command, ...command.commands].flatMap((each) => each.options);
  const optionOf = (arg: string): Option | undefined => options.find(({ long }) => long === arg.split('=')[0]);
  let isValue = false;
  return args.map((arg) => {
    const spelled = !isValue && optionOf(`-${arg}`) ? `-${arg}` : arg;
    isValue = !isValue && !spelled.includes('=') && optionOf(spelled)?.required === true;
    return spelled;
  });
}
