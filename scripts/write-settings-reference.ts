import { writeFileSync } from 'node:fs';
import { REFERENCE_PATH, settingsReference } from './settings-reference';

writeFileSync(REFERENCE_PATH, await settingsReference());
