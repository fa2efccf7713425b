import { MillraceError, messageOf } from '../../base/millrace-error';
import { camelCase, parseEntry, type SettingValues } from '../../base/settings/setting-table';
import { decodeText } from '../../base/text-decoding';
import type { Disk } from '../../ports/disk';
import { readWholeFile } from '../../ports/whole-files';
import type { MechanismName } from '../../rpc/sasl/configured-mechanism';
import { parseJaasFile, type JaasModule } from '../../rpc/sasl/jaas';
import type { BrokerSettings } from '../settings/broker-settings';
import type { BrokerSetting } from '../settings/sections/broker-setting';
import { SASL } from '../settings/sections/sasl';

const MAX_JAAS_FILE_BYTES = 1024 * 1024;
const SERVER_SECTION = 'KafkaServer';
const MODULE_NAMES: Readonly<Record<MechanismName, string>> = {
  PLAIN: 'PlainLoginModule',
  'SCRAM-SHA-256': 'ScramLoginModule',
  'SCRAM-SHA-512': 'ScramLoginModule',
  OAUTHBEARER: 'OAuthBearerLoginModule',
};

export type SaslSettings = SettingValues<typeof SASL>;
export type JaasFile = ReadonlyMap<string, readonly JaasModule[]>;

export function invalidSasl(message: string): MillraceError {
  return new MillraceError('INVALID_SETTING', message);
}

export function prefixOf(listenerName: string, mechanism: MechanismName): string {
  return `listener.name.${listenerName}.${mechanism}.`.toLowerCase();
}

/** The broker's values, under those of the listener. */
export function listenerSasl(settings: BrokerSettings, listenerName: string): SaslSettings {
  return { ...settings, ...ownValues(settings, listenerName, '') };
}

/** The listener's values, under those of one of its mechanisms. */
export function mechanismSasl(
  settings: BrokerSettings,
  listenerName: string,
  mechanism: MechanismName,
  file: JaasFile,
): SaslSettings {
  const shared = listenerSasl(settings, listenerName);
  const section = file.get(`${listenerName.toLowerCase()}.${SERVER_SECTION}`) ?? file.get(SERVER_SECTION) ?? [];
  // Kafka takes the file before a sasl.jaas.config that names no mechanism.
  const modules = [...section, ...(shared.saslJaasConfig ? [shared.saslJaasConfig] : [])];
  const saslJaasConfig = modules.find((module) => fits(module, mechanism)) ?? null;
  const values = { ...shared, saslJaasConfig, ...ownValues(settings, listenerName, `${mechanism.toLowerCase()}.`) };
  if (values.saslJaasConfig && !fits(values.saslJaasConfig, mechanism)) {
    const name = `${prefixOf(listenerName, mechanism)}sasl.jaas.config`;
    throw invalidSasl(`${name} must name Kafka's ${MODULE_NAMES[mechanism]}. Millrace can't run another login module.`);
  }
  return values;
}

export async function readJaasFile(path: string | null, disk: Disk): Promise<JaasFile> {
  if (path === null) return new Map();
  const unusable = (problem: string): MillraceError => invalidSasl(`The JAAS file ${path} ${problem}`);
  const content = await readWholeFile(disk, path, MAX_JAAS_FILE_BYTES).catch((error: unknown) => {
    throw unusable(`can't be read: ${messageOf(error)}.`);
  });
  if (content === undefined) throw unusable("doesn't exist. Check java.security.auth.login.config.");
  const sections = parseJaasFile(decodeText(content, path));
  if ('problem' in sections) throw unusable(sections.problem);
  return sections;
}

function fits({ className }: JaasModule, mechanism: MechanismName): boolean {
  return className.startsWith('org.apache.kafka.') && className.endsWith(`.${MODULE_NAMES[mechanism]}`);
}

function ownValues(settings: BrokerSettings, listenerName: string, prefix: string): Partial<SaslSettings> {
  const entries = settings.listenerSettings.get(listenerName)?.ownEntries;
  const values: Record<string, unknown> = {};
  for (const [name, { type }] of Object.entries<BrokerSetting>(SASL)) {
    const entry = entries?.get(prefix + name);
    if (entry !== undefined && entry.value.trim() !== '') values[camelCase(name)] = parseEntry(type, entry).value;
  }
  return values;
}
