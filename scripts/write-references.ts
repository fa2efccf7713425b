import { writeFileSync } from 'node:fs';
import { PROTOCOL_PATH, protocolReference } from './protocol-reference';
import { REFERENCE_PATH, settingsReference } from './settings-reference';

writeFileSync(REFERENCE_PATH, await settingsReference());
writeFileSync(PROTOCOL_PATH, await protocolReference());
