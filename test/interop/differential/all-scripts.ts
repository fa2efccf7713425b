import { badBatchScripts } from './scripts/bad-batches';
import { configScripts } from './scripts/configs';
import { connectionScripts } from './scripts/connections';
import { fetchScripts } from './scripts/fetch';
import { groupAdminScripts } from './scripts/group-admin';
import { idempotenceScripts } from './scripts/idempotence';
import { logQueryScripts } from './scripts/log-queries';
import { membershipScripts } from './scripts/membership';
import { metadataScripts } from './scripts/metadata';
import { offsetScripts } from './scripts/offsets';
import { produceScripts } from './scripts/produce';
import { staticMemberScripts } from './scripts/static-members';
import { topicAdminScripts } from './scripts/topic-admin';

/** A new API joins with a file in scripts/, a line here and a line in test/support/all-apis.ts. */
export const allScripts = [
  ...connectionScripts,
  ...metadataScripts,
  ...topicAdminScripts,
  ...configScripts,
  ...produceScripts,
  ...badBatchScripts,
  ...idempotenceScripts,
  ...fetchScripts,
  ...logQueryScripts,
  ...membershipScripts,
  ...staticMemberScripts,
  ...offsetScripts,
  ...groupAdminScripts,
];
