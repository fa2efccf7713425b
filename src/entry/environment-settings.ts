import type { SettingEntry } from '../base/settings/setting-table';

const PREFIX = 'KAFKA_';
const SEPARATORS: Readonly<Record<string, string>> = { _: '.', __: '_', ___: '-' };

/** Kafka's scripts and images read these themselves. */
const FOR_THE_JVM = /^KAFKA_(?:(?:\w+_)?OPTS|(?:TOOLS_)?LOG4J2?_\w+|JMX_\w+|VERSION|HOME|DEBUG|LOG)$/;
/** Kubernetes and Docker set these for each service whose name begins with "kafka". */
const SERVICE_LINK = /_(?:SERVICE_HOST|SERVICE_PORT(?:_\w+)?|PORT_\d+_(?:TCP|UDP|SCTP)(?:_\w+)?)$/;
const SERVICE_ADDRESS = /^(?:tcp|udp|sctp):\/\//;
const JAAS_FILE_OPTION = /-Djava\.security\.auth\.login\.config=+["']?([^\s"']+)/g;

/** The broker settings among the variables, by the rules of Apache Kafka's container images, in the order of their names. */
export function environmentSettings(variables: Readonly<Record<string, string | undefined>>): SettingEntry[] {
  return Object.keys(variables)
    .sort()
    .flatMap((variable) => {
      const value = variables[variable];
      if (variable === 'KAFKA_OPTS') return jaasFileIn(value ?? '');
      if (value === undefined || !isSetting(variable, value)) return [];
      return [{ name: settingNameOf(variable), value: withoutFileEscapes(value), origin: variable }];
    });
}

/** The one option for the JVM that means something here. */
function jaasFileIn(options: string): SettingEntry[] {
  const value = [...options.matchAll(JAAS_FILE_OPTION)].at(-1)?.[1];
  return value === undefined ? [] : [{ name: 'java.security.auth.login.config', value, origin: 'KAFKA_OPTS' }];
}

function isSetting(variable: string, value: string): boolean {
  const isLink = SERVICE_LINK.test(variable) || (variable.endsWith('_PORT') && SERVICE_ADDRESS.test(value));
  return variable.startsWith(PREFIX) && variable !== PREFIX && !FOR_THE_JVM.test(variable) && !isLink;
}

function settingNameOf(variable: string): string {
  return variable
    .slice(PREFIX.length)
    .toLowerCase()
    .replace(/_{1,3}/g, (underscores) => SEPARATORS[underscores] ?? underscores);
}

/**
 * The images copy each value into a properties file, so values written for them continue their lines with a backslash, and
 * spell a PEM's line ends as \n. Any other backslash stays, as it must in a password or a Windows path.
 */
function withoutFileEscapes(value: string): string {
  const joined = value.replace(/\\\r?\n[ \t]*/g, '');
  return joined.includes('-----BEGIN ') ? joined.replaceAll('\\n', '\n') : joined;
}
