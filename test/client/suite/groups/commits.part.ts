import type { ConsumerRecord, PartitionOffset } from '../../../../src/entry/client';
import { offsetCommitApi } from '../../../../src/protocol/apis/offset-commit';
import { ErrorCode } from '../../../../src/protocol/error-codes';
import { uniqueName, type StagedTest } from '../stage';
import { commitRefusal, heartbeatsAt, interceptHeartbeats, oust } from './meddling';
import { Gate, loudEntries, PROTOCOLS, shared, Team, until } from './team';

export function part(test: StagedTest) {
  test('the timer commits only what is finished, and then rests', async ({ stage, expect }) => {
    const team = await Team.of(stage, 'cooperative');
    const { proxy, client } = await stage.proxied();
    const gate = new Gate();
    await team.write([0, 0, 0]);
    team.join({ client, autoCommitIntervalMs: 10, handler: ({ offset }) => offset === 2 && gate.pass() });
    await expect.poll(() => team.committed()).toEqual({ 0: 2 });
    gate.open();
    await expect.poll(() => team.committed()).toEqual({ 0: 3 });
    const [commitCount, beatCount] = [proxy.seen(offsetCommitApi).length, heartbeatsAt(proxy).length];
    await until(() => heartbeatsAt(proxy).length > beatCount + 1);
    expect(proxy.seen(offsetCommitApi)).toHaveLength(commitCount);
  });

  for (const mode of PROTOCOLS) {
    test(`${mode}: records, batches and offsets are committed by hand, and nothing else is`, async ({
      stage,
      expect,
    }) => {
      const team = await Team.of(stage, mode);
      const { topic } = team;
      const records: ConsumerRecord[] = [];
      const intercepted: PartitionOffset[] = [];
      await team.write([0, 0, 0, 0, 0, 0]);
      const { consumer } = team.join({
        enableAutoCommit: false,
        autoCommitIntervalMs: 0,
        interceptors: [{ onCommit: (offsets) => void intercepted.push(...offsets) }],
        handler: (record) => records.push(record),
      });
      await until(() => records.length === 6);
      expect(await consumer.committed()).toEqual([]);
      await consumer.commit(records[0]);
      await consumer.commit([records[2], records[1]]);
      await consumer.commit({ topic, partition: 0, records: records.slice(0, 4) });
      await consumer.commit();
      await consumer.commit({ offsets: [{ topic, partition: 0, offset: 5, metadata: 'note' }] });
      expect(intercepted.map(({ offset }) => offset)).toEqual([1, 3, 4, 6, 5]);
      expect(await consumer.committed()).toMatchObject([{ topic, partition: 0, offset: 5, metadata: 'note' }]);
      const foreign = { offsets: [{ topic, partition: 1, offset: 0 }] };
      await expect(consumer.commit(foreign)).rejects.toMatchObject({ code: 'NOT_ASSIGNED' });
      await consumer.close();
      expect(await team.committed()).toEqual({ 0: 5 });
    });

    test(`${mode}: a commit that a rebalance overtakes is made again`, async ({ stage, expect }) => {
      const team = await Team.of(stage, mode, 2);
      const { proxy, client } = await stage.proxied();
      const first = await team.joined({ client, enableAutoCommit: false });
      const gate = new Gate();
      proxy.intercept(offsetCommitApi, async ({ request }) => {
        proxy.intercept(offsetCommitApi);
        await gate.pass();
        return commitRefusal(
          request,
          mode === 'consumer' ? ErrorCode.STALE_MEMBER_EPOCH : ErrorCode.ILLEGAL_GENERATION,
        );
      });
      const committing = first.consumer.commit({ offsets: [{ topic: team.topic, partition: 0, offset: 7 }] });
      await gate.reached();
      await shared([first, team.join({ enableAutoCommit: false })], [1, 1]);
      gate.open();
      await committing;
      expect(await team.committed()).toEqual({ 0: 7 });
      expect(loudEntries(stage)).toEqual([]);
    });

    for (const way of ['commit', 'sendOffsets'] as const) {
      test(`${mode}: a zombie's ${way} is refused, which loses the partition and doesn't fail the record`, async ({
        stage,
        expect,
      }) => {
        const team = await Team.of(stage, mode);
        const { proxy, client } = await stage.proxied();
        const producer = stage.client.producer({ transactionalId: uniqueName('zombie') });
        const [work, beats] = [new Gate(), new Gate()];
        const refusals: unknown[] = [];
        const save = (record: ConsumerRecord) =>
          way === 'commit' ? consumer.commit(record) : producer.transaction((tx) => tx.sendOffsets(consumer, record));
        const player = await team.joined({
          client,
          enableAutoCommit: false,
          onFailure: { retries: 0 },
          handler: async (record) => {
            await work.pass();
            await save(record).catch((error: unknown) => {
              refusals.push(error);
              throw error;
            });
          },
        });
        const { consumer } = player;
        await team.write();
        await work.reached();
        interceptHeartbeats(proxy, beats.pass);
        await beats.reached();
        await oust(proxy);
        work.open();
        await player.hasSeen('lost');
        expect(refusals).toMatchObject([{ code: 'UNKNOWN_MEMBER_ID' }]);
        expect(await team.committed()).toEqual({});
        beats.open();
        await expect.poll(() => team.committed()).toEqual({ 0: 1 });
      });
    }
  }

  test('a commit is not tried again once its caller has given up', async ({ stage, expect }) => {
    const team = await Team.of(stage, 'cooperative', 2);
    const { proxy, client } = await stage.proxied();
    const { consumer } = await team.joined({ client, enableAutoCommit: false });
    const at = (partition: number) => ({ offsets: [{ topic: team.topic, partition, offset: 7 }] });
    const aborter = new AbortController();
    proxy.intercept(offsetCommitApi, ({ request }) => {
      proxy.intercept(offsetCommitApi);
      aborter.abort();
      return commitRefusal(request, ErrorCode.COORDINATOR_LOAD_IN_PROGRESS);
    });
    await expect(consumer.commit(at(0), { signal: aborter.signal })).rejects.toMatchObject({ code: 'ABORTED' });
    await consumer.commit(at(1));
    expect(await team.committed()).toEqual({ 1: 7 });
  });

  test('a commit that times out tells what it last met', async ({ stage, expect }) => {
    const team = await Team.of(stage, 'cooperative');
    const { proxy, client } = await stage.proxied();
    const { consumer } = await team.joined({ client, enableAutoCommit: false });
    proxy.intercept(offsetCommitApi, ({ request }) => commitRefusal(request, ErrorCode.COORDINATOR_LOAD_IN_PROGRESS));
    const patient = consumer.commit();
    await until(() => proxy.seen(offsetCommitApi).length > 1);
    const error = { code: 'TIMED_OUT', cause: { code: 'COORDINATOR_LOAD_IN_PROGRESS' } };
    await expect(consumer.commit(undefined, { timeoutMs: 1 })).rejects.toMatchObject(error);
    proxy.intercept(offsetCommitApi);
    await patient;
  });

  test("a bad commit doesn't fail those that share its request", async ({ stage, expect }) => {
    const team = await Team.of(stage, 'cooperative', 2);
    const { consumer } = await team.joined({ enableAutoCommit: false });
    const commit = (partition: number, metadata: string) =>
      consumer.commit({ offsets: [{ topic: team.topic, partition, offset: 7, metadata }] });
    expect(await Promise.allSettled([commit(1, ''), commit(0, 'x'.repeat(5000)), commit(1, '')])).toMatchObject([
      { status: 'fulfilled' },
      { reason: { code: 'OFFSET_METADATA_TOO_LARGE' } },
      { status: 'fulfilled' },
    ]);
  });

  test('a commit that is being retried ends when its partition moves', async ({ stage, expect }) => {
    const team = await Team.of(stage, 'cooperative', 2);
    const { proxy, client } = await stage.proxied();
    const first = await team.joined({ client, enableAutoCommit: false });
    proxy.intercept(offsetCommitApi, ({ request }) => commitRefusal(request, ErrorCode.COORDINATOR_LOAD_IN_PROGRESS));
    const committing = first.consumer.commit({ offsets: [{ topic: team.topic, partition: 1, offset: 7 }] });
    team.join();
    await expect(committing).rejects.toMatchObject({ code: 'NOT_ASSIGNED', partition: 1 });
  });

  for (const code of ['GROUP_AUTHORIZATION_FAILED', 'COORDINATOR_LOAD_IN_PROGRESS'] as const) {
    test(`health shows automatic commits that meet ${code}, until one passes`, async ({ stage, expect }) => {
      const team = await Team.of(stage, 'cooperative');
      const { proxy, client } = await stage.proxied();
      proxy.intercept(offsetCommitApi, ({ request }) => commitRefusal(request, ErrorCode[code]));
      const { consumer } = await team.joined({ client, autoCommitIntervalMs: 10 });
      await expect.poll(() => consumer.health().error).toMatchObject({ code });
      proxy.intercept(offsetCommitApi);
      await expect.poll(() => consumer.health().error).toBeNull();
    });
  }

  test('a bare commit of records whose partition was lost fails', async ({ stage, expect }) => {
    const team = await Team.of(stage, 'cooperative');
    const { proxy, client } = await stage.proxied();
    const consumer = client.consumer({ ...team.options, enableAutoCommit: false });
    await team.write();
    await consumer.poll({ timeoutMs: Infinity });
    await oust(proxy);
    await until(() => consumer.assignment().length === 0);
    await expect(consumer.commit()).rejects.toMatchObject({ code: 'NOT_ASSIGNED' });
    await consumer.close({ timeoutMs: 50 });
  });
}
