import { InvalidArgumentError, Option, type Command } from 'commander';
import { MAX_PORT } from '../../base/ip-address';
import { DEFAULT_HOST, withoutBrackets } from '../../ui/server/console-options';
import { RepeatableOption, wholeNumber } from '../shell/options';

export const DEFAULT_CONSOLE_PORT = 8080;
export const PASSWORD_VARIABLE = 'MILLRACE_UI_PASSWORD';
export const USER_VARIABLE = 'MILLRACE_UI_USER';
export const DEFAULT_USER = 'admin';

/** `millrace ui` has `--port`, and the commands that run brokers have `--ui-port`. */
export type FlagPrefix = '--' | '--ui-';

export interface ConsoleFlags {
  readonly prefix: FlagPrefix;
  readonly port?: number | undefined;
  readonly host?: string | undefined;
  readonly readOnly?: boolean | undefined;
  readonly usersFile?: string | undefined;
  readonly publicUrl?: readonly string[] | undefined;
  readonly tlsCert?: string | undefined;
  readonly tlsKey?: string | undefined;
}

export function consoleOptions(prefix: FlagPrefix): Option[] {
  return [
    new Option(
      `${prefix}port <port>`,
      `where the console listens; by default ${DEFAULT_CONSOLE_PORT}, or a free one if that is taken; 0 for a free one`,
    ).argParser(wholeNumber(0, MAX_PORT)),
    new Option(
      `${prefix}host <address>`,
      `where it listens; by default ${DEFAULT_HOST}; any but loopback needs a login`,
    ).argParser(hostIn),
    new Option(`${prefix}read-only`, 'let it change nothing'),
    new Option(
      `${prefix}users-file <file>`,
      `who may log in, as lines of name=password; $${PASSWORD_VARIABLE} adds the user ${DEFAULT_USER}, or $${USER_VARIABLE}`,
    ),
    new RepeatableOption(`${prefix}public-url <url>`, "another address of it, such as a proxy's; needs a login"),
    new Option(`${prefix}tls-cert <file>`, 'serve HTTPS with this certificate and its chain, in PEM'),
    new Option(`${prefix}tls-key <file>`, "the certificate's private key, in PEM and not encrypted"),
  ];
}

export function consoleFlagsOf(command: Command, prefix: FlagPrefix): ConsoleFlags {
  const values = consoleOptions(prefix).map((option): [string, unknown] => [
    new Option(`--${option.flags.slice(prefix.length)}`).attributeName(),
    command.getOptionValue(option.attributeName()),
  ]);
  return { ...Object.fromEntries(values), prefix };
}

function hostIn(text: string): string {
  const host = withoutBrackets(text);
  if (/^[\w.-]+$/.test(host) || URL.canParse(`http://[${host}]`)) return host;
  throw new InvalidArgumentError('It must be an address or a name with no port, such as 0.0.0.0 for every interface.');
}
