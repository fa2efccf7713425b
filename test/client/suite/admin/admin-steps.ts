import { outcomesOf, type Admin } from '../../../../src/entry/client';
import type { Api } from '../../../../src/protocol/schema/api';
import type { KafkaProxy } from '../../support/kafka-proxy';
import { uniqueName } from '../stage';

/** Everything is open until it gets an ACL, so a test gives them only to names of its own, and never to the cluster. */
export const OPEN_AUTHORIZER = {
  'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
  'allow.everyone.if.no.acl.found': true,
};

/** Unlike the stage's topics, every broker knows it at once. */
export async function newTopic(admin: Admin, partitionCount = 1): Promise<string> {
  const [{ topic }] = await admin.createTopics([{ topic: uniqueName('topic'), partitionCount }]);
  return topic;
}

/** `ok` or the error's code, for each item. */
export async function codesOf(call: Promise<unknown[]>): Promise<string[]> {
  return (await outcomesOf(call)).map((outcome) => (outcome.ok ? 'ok' : outcome.error.code));
}

/** The broker carries out the next request of this kind, but the client never hears. */
export function loseNextReply(proxy: KafkaProxy, api: Api, meanwhile?: () => Promise<unknown>): void {
  proxy.intercept(api, async (call) => {
    proxy.intercept(api);
    await call.forward();
    await meanwhile?.();
    return 'hang-up' as const;
  });
}
