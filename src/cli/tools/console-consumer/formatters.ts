import { quoted } from '../../../base/settings/quoted';
import { findSetting, type SettingEntry } from '../../../base/settings/setting-table';
import type { DecodeInternalRecord } from '../../internal-records/internal-record';
import { jsonText } from '../../internal-records/json-text';
import { jsonLine } from '../../records/json-line';
import { entriesOf, Properties } from '../../records/properties';
import type { Terminal } from '../../shell/terminal';
import { defaultFormatter, type Formatter } from './default-formatter';
import type { ConsumerFlags } from './flags';

/** Where Kafka has kept its formatters over the years. */
const PACKAGES = /^(?:org\.apache\.kafka\.tools\.consumer\.|kafka\.tools\.|kafka\.coordinator\.[\w.]+\$)/;

type MakeFormatter = (properties: Properties, terminal: Terminal) => Formatter | Promise<Formatter>;

const FORMATTERS: Readonly<Record<string, MakeFormatter>> = {
  DefaultMessageFormatter: defaultFormatter,
  LoggingMessageFormatter: defaultFormatter,
  NoOpMessageFormatter: () => () => [],
  async OffsetsMessageFormatter(_, terminal) {
    const topic = await import('../../internal-records/consumer-offsets');
    return internalFormatter(terminal, topic.decodeConsumerOffsetsRecord, topic.OFFSET_RECORD_TYPES);
  },
  async GroupMetadataMessageFormatter(_, terminal) {
    const topic = await import('../../internal-records/consumer-offsets');
    return internalFormatter(terminal, topic.decodeConsumerOffsetsRecord, [topic.CLASSIC_GROUP_RECORD_TYPE]);
  },
  async TransactionLogMessageFormatter(_, terminal) {
    const topic = await import('../../internal-records/transaction-state');
    return internalFormatter(terminal, topic.decodeTransactionStateRecord);
  },
};

export async function formatterOf(flags: ConsumerFlags, terminal: Terminal): Promise<Formatter> {
  if (flags.json) return (record) => [Buffer.from(jsonLine(record))];
  const { formatter = 'DefaultMessageFormatter' } = flags;
  const make = findSetting(FORMATTERS, formatter.replace(PACKAGES, ''));
  if (make === undefined) {
    const builtIn = `Built in are ${Object.keys(FORMATTERS).join(', ')}.`;
    throw new Error(`--formatter ${quoted(formatter)} is a Java class, which can't be loaded. ${builtIn}`);
  }
  const properties = new Properties([
    ...entriesOf(flags.formatterConfig, {}, ''),
    ...deserializerEntry('key', flags.keyDeserializer),
    ...deserializerEntry('value', flags.valueDeserializer),
    ...entriesOf(
      undefined,
      { '--property': flags.property, '--formatter-property': flags.formatterProperty },
      'print.key=true',
    ),
  ]);
  const format = await make(properties, terminal);
  properties.warnOfUnused(terminal);
  return format;
}

function deserializerEntry(field: string, value: string | undefined): SettingEntry[] {
  return value === undefined ? [] : [{ name: `${field}.deserializer`, value, origin: `--${field}-deserializer` }];
}

/** Kafka puts nothing between two records. A script may rely on that, and a person can't read it. */
function internalFormatter(terminal: Terminal, decode: DecodeInternalRecord, types?: readonly number[]): Formatter {
  const end = terminal.streams.stdout.isTTY ? '\n' : '';
  return ({ key, value }) => {
    const record = key && decode(key, value);
    return record && (types?.includes(record.key.type) ?? true) ? [Buffer.from(jsonText(record) + end)] : [];
  };
}
