import { outcomesOf } from '../../../../src/entry/client';
import { deferred } from '../../../../src/client/thenable';
import { createTopicsApi } from '../../../../src/protocol/apis/create-topics';
import { listOffsetsApi } from '../../../../src/protocol/apis/list-offsets';
import { metadataApi } from '../../../../src/protocol/apis/metadata';
import { ErrorCode } from '../../../../src/protocol/error-codes';
import { uniqueName, type Stage, type StagedTest } from '../stage';
import { codesOf, newTopic } from './admin-steps';

/** A look-up whose partition 0 has been answered, while partition 1 is refused for as long as it lasts. */
async function halfAnswered(stage: Stage, signal?: AbortSignal) {
  const topic = await newTopic(stage.client.admin(), 2);
  const { proxy, client } = await stage.proxied();
  const retried = deferred();
  let askedAfterAnswer = -Infinity;
  proxy.intercept(listOffsetsApi, async (call) => {
    const reply = await call.forward();
    for (const each of reply.topics[0].partitions) {
      if (each.partitionIndex === 0) askedAfterAnswer = 0;
      else each.errorCode = ErrorCode.NOT_LEADER_OR_FOLLOWER;
    }
    if (++askedAfterAnswer > 2) retried.resolve();
    return reply;
  });
  const admin = client.admin();
  const call = codesOf(admin.listOffsets([topic], 'latest', { signal }));
  await retried.promise;
  return { proxy, client, admin, call };
}

export function part(test: StagedTest) {
  test('a signal ends a call, and what was done until then is reported', async ({ stage, expect }) => {
    const abort = new AbortController();
    const { admin, call } = await halfAnswered(stage, abort.signal);
    abort.abort();
    expect(await call).toEqual(['ok', 'ABORTED']);
    await expect(admin.listTopics({ signal: abort.signal })).rejects.toMatchObject({ code: 'ABORTED' });
  });

  test("the shortest wait given to the client's close ends its calls and connections", async ({ stage, expect }) => {
    const { proxy, client, admin, call } = await halfAnswered(stage);
    const patient = client.close({ timeoutMs: Infinity });
    await client.close({ timeoutMs: 0 });
    await patient;
    expect(await call).toEqual(['ok', 'CLOSED']);
    await expect(admin.listTopics()).rejects.toMatchObject({ code: 'CLOSED' });
    await expect.poll(() => proxy.openConnections).toBe(0);
  });

  test('a close lets a call in progress finish', async ({ stage, expect }) => {
    const admin = stage.client.admin();
    const call = codesOf(admin.createTopics([{ topic: uniqueName('topic') }]));
    await admin[Symbol.asyncDispose]();
    expect(await call).toEqual(['ok']);
  });

  test('a call that runs out of time says why', async ({ stage, expect }) => {
    const { proxy, client } = await stage.proxied();
    proxy.isDown = true;
    const [outcome] = await outcomesOf(client.admin().describeGroups(['billing'], { timeoutMs: 1000 }));
    expect(outcome).toMatchObject({
      item: 'billing',
      error: { code: 'TIMED_OUT', cause: { code: 'NETWORK_EXCEPTION' } },
    });
  });

  test('a creation waits until the metadata and the leader have the topic', async ({ stage, expect }) => {
    const { proxy, client } = await stage.proxied();
    const left = { hidden: 0, unopened: 2 };
    proxy.intercept(createTopicsApi, () => void (left.hidden = 7));
    proxy.intercept(metadataApi, async (call) => {
      const reply = await call.forward();
      if (left.hidden === 0) return reply;
      left.hidden--;
      return { ...reply, topics: [] };
    });
    proxy.intercept(listOffsetsApi, ({ request: { topics } }) => {
      if (left.unopened === 0) return undefined;
      left.unopened--;
      const partitions = [{ partitionIndex: 0, errorCode: ErrorCode.NOT_LEADER_OR_FOLLOWER }];
      return { topics: [{ name: topics[0].name, partitions }] };
    });
    await newTopic(client.admin());
    expect(left).toEqual({ hidden: 0, unopened: 0 });
  });
}
