import { writeFileSync } from 'node:fs';
import { CLIENT_REFERENCE_PATH, clientSettingsReference } from './client-settings-reference';
import { PROTOCOL_PATH, protocolReference } from './protocol-reference';
import { REFERENCE_PATH, settingsReference } from './settings-reference';

writeFileSync(REFERENCE_PATH, await settingsReference());
writeFileSync(CLIENT_REFERENCE_PATH, await clientSettingsReference());
writeFileSync(PROTOCOL_PATH, await protocolReference());
