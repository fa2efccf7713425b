import { join } from 'node:path';
import { MAX_LONG } from '../src/base/settings/whole-numbers';
import { BROKER_SETTING_SECTIONS } from '../src/broker/settings/broker-settings';
import { documentationOf } from '../src/broker/settings/config-descriptions';
import { INERT_SETTINGS } from '../src/broker/settings/inert-settings';
import type { BrokerSetting } from '../src/broker/settings/sections/broker-setting';
import { MAX_CONFIGURED_GROUPS, MAX_GROUP_NODE_NAME_LENGTH } from '../src/controller/group-configs';
import { GROUP_CONFIGS } from '../src/coordinator/group-policy';
import { TOPIC_SETTINGS, type TopicSetting } from '../src/metadata/topic-settings';
import { PROJECT_ROOT } from './bundle';
import { code, escaped, formattedPage, shownDefault, table } from './reference-page';

export const REFERENCE_PATH = join(PROJECT_ROOT, 'docs/settings.md');

const INTRODUCTION = `
<!-- Written by "npm run docs" from the settings tables in src/. Edit those, or scripts/settings-reference.ts. -->

# Settings

Settings have Apache Kafka's names, types and meanings. Give them in a file, on the command line, or
[in code](embedding.md):

~~~sh
millrace start server.properties --override num.partitions=3 --override log.dirs=/var/lib/millrace
~~~

An override wins over [\`KAFKA_*\` variables](deploying.md#settings-from-the-environment), those over the file, and a later line over an earlier one. An empty value unsets a setting that is unset by
default. With the prefix \`listener.name.<listener>.\`, a [TLS](tls.md) or SASL setting applies to that listener alone.

## Using a Kafka server.properties

| The file has | Millrace |
| --- | --- |
| A bad value | stops, with one line that gives the file, the line and the fix |
| A name that neither Kafka nor Millrace has | warns, with the nearest name |
| Kafka settings that Millrace has no use for, such as \`num.io.threads\` | lists them in one warning |
| The KRaft settings of a single node | lists them in one notice, with those of the controller's listener, which it doesn't open |
| A quorum of several controllers, a controller on another node, or \`process.roles=broker\` | stops, unless \`zookeeper.connect\` is set: each node would otherwise take writes on its own |
| A security setting that Millrace lacks (Kerberos, delegation tokens, a Java class, TLS to ZooKeeper), or one for a listener or a mechanism that doesn't exist | stops, without showing the value |
| \`ssl.*\` or \`sasl.*\` settings, and no listener with that protocol | lists them in one warning |
| \`process.roles=controller\`, a create or alter policy, a value from a config provider, or remote storage turned on | stops |

The file follows Java's rules: \`=\`, \`:\` or spaces after the name, \`#\` and \`!\` comments, continued lines and escapes. It may be
UTF-8, Latin-1, or UTF-16 with a byte order mark, with any line ends, and up to 1 MiB; a value may have up to 32,767 bytes.
Where Java would silently read something other than what was meant, Millrace stops and says what to write: a Windows path
with single backslashes, a comment after a value, a value in quotes, and \`~\` or \`\${…}\` in a data folder.

## Changing settings while the broker runs

A topic's settings, and the broker settings marked _live_, change through AlterConfigs and IncrementalAlterConfigs, and
survive a restart. The first of these that is set wins:

1. the topic's own setting
2. the live setting of this broker
3. the live default of all brokers (the broker resource with an empty name)
4. the file and its overrides
5. the default

In a cluster, give every broker the same defaults for topics. Each leader goes by its own, and the controller by its own.
`;

const GROUP_INTRODUCTION = `
A [group of the consumer protocol](groups.md) can have its own timing, within the broker's \`group.consumer.min.*\` and
\`group.consumer.max.*\`. The interval must be below the timeout. Members get a change with their next heartbeat.

~~~sh
kafka-configs.sh --bootstrap-server localhost:9092 --alter --group billing --add-config consumer.session.timeout.ms=50000
~~~

The group need not exist, and deleting it leaves its settings. A value that a broker's limits no longer allow is taken as
the nearest that they do. Up to ${MAX_CONFIGURED_GROUPS.toLocaleString('en')} groups can have settings, each with an id of up to ${MAX_GROUP_NODE_NAME_LENGTH.toLocaleString('en')} characters when
percent-encoded.
`;

function brokerSection([heading, settings]: [string, Record<string, BrokerSetting>]): string {
  const rows = Object.entries(settings).map(([name, setting]) => [
    code(name) + (setting.dynamic ? ' (live)' : ''),
    shownDefault(setting.default),
    escaped(setting.type.accepts),
    escaped(documentationOf(setting)),
  ]);
  return `### ${heading}\n\n${table(['Setting', 'Default', 'Values', 'Meaning'], rows)}`;
}

function topicSection(): string {
  const rows = Object.entries<TopicSetting>(TOPIC_SETTINGS).map(([name, setting]) => [
    code(name),
    shownDefault(setting.default),
    escaped(setting.type.accepts),
    setting.synonyms.map(code).join(', '),
    escaped(documentationOf(setting)),
  ]);
  return table(['Setting', 'Default', 'Values', 'Default from', 'Meaning'], rows);
}

function groupSection(): string {
  const rows = Object.entries(GROUP_CONFIGS).map(([name, setting]) => [
    code(name),
    escaped(setting.type.accepts),
    code(`group.${name}`),
    escaped(setting.description),
  ]);
  return table(['Setting', 'Values', 'Default from', 'Meaning'], rows);
}

export function settingsReference(): Promise<string> {
  return formattedPage(REFERENCE_PATH, [
    INTRODUCTION,
    `Kafka's tools also set these on a running broker. They are stored and described, and have no effect: ${Object.keys(INERT_SETTINGS).map(code).join(', ')}. Any other name is refused.`,
    '## Broker settings',
    `"No limit" is written ${MAX_LONG}.`,
    ...Object.entries(BROKER_SETTING_SECTIONS).map(brokerSection),
    '## Topic settings',
    topicSection(),
    '## Group settings',
    GROUP_INTRODUCTION,
    groupSection(),
  ]);
}
