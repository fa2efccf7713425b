import { MillraceError } from '../../base/millrace-error';
import { defaultValues, findSetting, parseValue, withOverrides, type Setting } from '../../base/settings/setting-table';
import type { Tls, TlsContext } from '../../ports/tls';
import { TLS_SETTINGS, tlsOptionsOf } from '../../ports/tls-settings';
import type { JaasModule } from './jaas';

/** As in Kafka, the login module's `ssl.*` options secure the way to an identity provider. Throws a MillraceError. */
export function providerTls(url: string, { options }: JaasModule, tls: Pick<Tls, 'load'>): TlsContext | undefined {
  const given = [...options].filter(([name]) => name.startsWith('ssl.'));
  if (given.length === 0 || new URL(url).protocol !== 'https:') return undefined;
  const nameOf = (name: string): string => `${name} in sasl.jaas.config`;
  for (const [name, text] of given) {
    const setting = findSetting<Setting>(TLS_SETTINGS, name);
    const parsed = setting ? parseValue(setting.type, text) : { problem: 'is not a setting that Millrace has.' };
    if ('problem' in parsed) throw new MillraceError('INVALID_SETTING', `${nameOf(name)} ${parsed.problem}`);
  }
  return tls.load(tlsOptionsOf(withOverrides(TLS_SETTINGS, defaultValues(TLS_SETTINGS), given), nameOf));
}
