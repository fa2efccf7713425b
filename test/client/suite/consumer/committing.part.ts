import type { Progress } from '../../../../src/entry/client';
import { uniqueName, type StagedTest } from '../stage';
import { committedOffset, consumerOf, filled, gate, take } from './scenery';

const byHand = () => ({ groupId: uniqueName('group'), enableAutoCommit: false });

export function part(test: StagedTest) {
  test("a bare commit covers the record in a loop's hand, but not one at which it broke", async ({ stage, expect }) => {
    const [source, options] = [await filled(stage, 3), byHand()];
    const consumer = consumerOf(stage.client, source, { ...options, partitions: [source] });
    for await (const { offset } of consumer) {
      if (offset === 1) break;
      await consumer.commit();
      expect(await committedOffset(stage, options.groupId, source)).toBe(1);
    }
    await consumer.commit();
    expect(await committedOffset(stage, options.groupId, source)).toBe(1);
  });

  test('a bare commit leaves out a record that is still being deserialized', async ({ stage, expect }) => {
    const [source, options] = [await filled(stage, 1), byHand()];
    const [reached, decoded] = [gate(), gate()];
    const value = { deserialize: () => (reached.open(), decoded.opened.then(() => 'value')) };
    const consumer = consumerOf(stage.client, source, { ...options, partitions: [source], value });
    const taking = take(consumer, 1);
    await reached.opened;
    await consumer.commit();
    decoded.open();
    await taking;
    expect(await committedOffset(stage, options.groupId, source)).toBe(0);
  });

  test("a callback's bare commit leaves out what a loop is working on meanwhile", async ({ stage, expect }) => {
    const [source, options] = [await filled(stage, 1), byHand()];
    const other = await filled(stage, 0);
    const consumer = consumerOf(stage.client, source, {
      ...options,
      partitions: [source, other],
      onPartitionsRevoked: (): Promise<void> => consumer.commit(),
    });
    await take(consumer, 1);
    await consumer.assign([source]);
    expect(await committedOffset(stage, options.groupId, source)).toBe(0);
    await consumer.commit();
  });

  test("a transaction must be told which of a consumer's records it covers", async ({ stage, expect }) => {
    const consumer = consumerOf(stage.client, { topic: 'unread' }, byHand());
    const producer = stage.client.producer({ transactionalId: uniqueName('vague') });
    const vague = producer.transaction((tx) => tx.sendOffsets(consumer, undefined as unknown as Progress));
    await expect(vague).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' });
  });

  test('a transaction finishes the record in hand if it commits, and not if it aborts', async ({ stage, expect }) => {
    const source = await filled(stage, 2);
    const consumer = consumerOf(stage.client, source, { ...byHand(), partitions: [source] });
    const producer = stage.client.producer({ transactionalId: uniqueName('looping') });
    const seen: number[] = [];
    for (const aborts of [true, false, false]) {
      for await (const record of consumer) {
        seen.push(record.offset);
        const ending = producer.transaction(async (tx) => {
          await tx.sendOffsets(consumer, record);
          if (aborts) throw new Error('mine');
        });
        await (aborts ? expect(ending).rejects.toThrow('mine') : ending);
        break;
      }
    }
    expect(seen).toEqual([0, 0, 1]);
  });
}
