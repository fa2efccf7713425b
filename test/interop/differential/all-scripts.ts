import { aclScripts } from './scripts/acls';
import { badBatchScripts } from './scripts/bad-batches';
import { clientQuotaScripts } from './scripts/client-quotas';
import { configScripts } from './scripts/configs';
import { connectionScripts } from './scripts/connections';
import { consumerGroupAdminScripts } from './scripts/consumer-group-admin';
import { consumerGroupScripts } from './scripts/consumer-groups';
import { fetchScripts } from './scripts/fetch';
import { groupAdminScripts } from './scripts/group-admin';
import { groupConfigScripts } from './scripts/group-configs';
import { idempotenceScripts } from './scripts/idempotence';
import { logQueryScripts } from './scripts/log-queries';
import { membershipScripts } from './scripts/membership';
import { metadataScripts } from './scripts/metadata';
import { mixedGroupScripts } from './scripts/mixed-groups';
import { noSaslScripts } from './scripts/no-sasl';
import { offsetScripts } from './scripts/offsets';
import { produceScripts } from './scripts/produce';
import { replicaAdminScripts } from './scripts/replica-admin';
import { scramUserScripts } from './scripts/scram-users';
import { staticMemberScripts } from './scripts/static-members';
import { topicAdminScripts } from './scripts/topic-admin';
import { transactionCoordinatorScripts } from './scripts/transaction-coordinator';
import { transactionalDataScripts } from './scripts/transactional-data';
import { transactionalOffsetScripts } from './scripts/transactional-offsets';

/** A new API joins with a file in scripts/ and a line here. */
export const allScripts = [
  ...connectionScripts,
  ...metadataScripts,
  ...topicAdminScripts,
  ...replicaAdminScripts,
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
  ...transactionCoordinatorScripts,
  ...transactionalDataScripts,
  ...transactionalOffsetScripts,
  ...consumerGroupScripts,
  ...consumerGroupAdminScripts,
  ...mixedGroupScripts,
  ...groupConfigScripts,
  ...aclScripts,
  ...clientQuotaScripts,
  ...scramUserScripts,
  ...noSaslScripts,
];
