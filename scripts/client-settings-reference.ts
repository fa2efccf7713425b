import { join } from 'node:path';
import { camelCase, type SettingTable } from '../src/base/settings/setting-table';
import { CONNECTION_SETTINGS } from '../src/client/settings/connection-settings';
import { CONSUMER_SETTINGS, FETCH_SETTINGS } from '../src/client/settings/consumer-settings';
import { OLD_NAMES } from '../src/client/settings/file-settings';
import { PRODUCER_SETTINGS } from '../src/client/settings/producer-settings';
import { SECURITY_SETTINGS } from '../src/client/settings/security-settings';
import { PROJECT_ROOT } from './bundle';
import { code, escaped, formattedPage, shownDefault, table } from './reference-page';

export const CLIENT_REFERENCE_PATH = join(PROJECT_ROOT, 'docs/client-settings.md');

const oldNames = Object.entries(OLD_NAMES).map(([old, name]) => `${code(old)} is read as ${code(name)}`);

const INTRODUCTION = `
<!-- Written by "npm run docs" from the tables in src/client/settings/. Edit those, or scripts/client-settings-reference.ts. -->

# Client settings

The [client](client.md) has Apache Kafka's settings: in camelCase in code, and by their dotted names in a properties file.

~~~ts
const client = new Client({ propertiesFile: 'client.properties', clientId: 'billing' });
const producer = client.producer({ lingerMs: 5, deliveryTimeoutMs: Infinity });
~~~

The options of a producer, consumer or admin win over the client's, and those over the file. The file may hold the settings of
all of them, and each takes its own. Its format and limits are those of [the broker's](settings.md#using-a-kafka-serverproperties),
and ${oldNames.join(', ')}.

A wrong name or value fails at once with \`INVALID_SETTING\`. A file may serve other programs too, so there a name that is nothing
like one of ours, such as \`key.serializer\`, gets only a warning.
`;

function section(heading: string, about: string, settings: SettingTable): string {
  const rows = Object.entries(settings).map(([name, setting]) => [
    code(camelCase(name)),
    code(name),
    shownDefault(setting.default),
    escaped(setting.type.accepts),
    setting.description,
  ]);
  return `## ${heading}\n\n${about}\n\n${table(['Option', 'In a file', 'Default', 'Values', 'Meaning'], rows)}`;
}

export function clientSettingsReference(): Promise<string> {
  return formattedPage(CLIENT_REFERENCE_PATH, [
    INTRODUCTION,
    section('Connections', 'For `new Client`, and for anything that it makes.', CONNECTION_SETTINGS),
    section(
      'Security',
      'For `new Client` alone. [Client security](client-security.md) has examples, and the options `ssl` and `sasl`.',
      SECURITY_SETTINGS,
    ),
    section('Producer', 'Its other options are in [Producing](producer.md).', PRODUCER_SETTINGS),
    section('Fetching', 'For a consumer, and for `client.read`.', FETCH_SETTINGS),
    section('Consumer', 'Its other options are in [Consuming](consumer.md).', CONSUMER_SETTINGS),
  ]);
}
