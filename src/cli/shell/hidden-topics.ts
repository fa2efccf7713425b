import { failuresOf, outcomesOf } from '../../client/admin/outcomes';
import type { Admin } from '../../client/api/admin';
import { topicNameProblem } from '../../protocol/topic-name';

/** A listing leaves out what the ACLs hide. So before a tool says that a topic is missing, it asks by name. */
export async function refuseHiddenTopics(admin: Admin, names: readonly string[]): Promise<void> {
  const topics = [...new Set(names)].filter((name) => topicNameProblem(name) === undefined);
  const failures = failuresOf(await outcomesOf(admin.describeTopics(topics)));
  const refused = failures.find(({ error }) => error.code === 'TOPIC_AUTHORIZATION_FAILED');
  if (refused !== undefined) throw refused.error;
}
