import { expect, vi } from 'vitest';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { readBatches, recordsIn } from '../../support/batches';
import { upTo } from '../../support/up-to';
import { expectToCatchUp } from './catching-up';
import type { ClientKind } from './client';
import type { Message } from './commands';
import type { Scenario, Scene } from './scenario';
import { eventually, keysOf, numberedMessages } from './stage';

/** More than a recreated topic gets, or a consumer that goes by name would find its old offset valid there. */
const EARLY_COUNT = 1000;

export function carryingOnScenarios(kind: ClientKind, scenario: Scenario): void {
  for (const idempotent of kind.isIdempotentByDefault ? [true as const] : [undefined, true as const]) {
    const actors = `the same ${idempotent ? 'idempotent' : 'plain'} producer and consumer`;

    /** A producer and a consumer that are both at the end of a long topic. */
    async function startTraffic({ client, stage, topic, group }: Scene) {
      await stage.createTopic(topic);
      const produce = (messages: Message[]) => client.call('produce', { topic, partition: 0, messages, idempotent });
      const early = numberedMessages('early', EARLY_COUNT, 10);
      await produce(early);
      expect(readBatches(await stage.storedLog(topic))[0]?.producerId !== -1).toBe(idempotent ?? false);
      const consumer = await client.subscribe({ group, topic });
      await eventually(() => expect(consumer.keys).toEqual(keysOf(early)));
      return { produce, consumer, early };
    }

    scenario(`carries on with ${actors} after their leader is stopped, and after it is killed`, async (scene) => {
      const { stage, topic, group } = scene;
      const { produce, consumer, early } = await startTraffic(scene);
      const written = [...early];
      async function produceMore() {
        const messages = numberedMessages(`from-${written.length}`, 5);
        expect(await produce(messages)).toEqual(upTo(5, written.length));
        written.push(...messages);
      }
      const committedOffset = () => stage.committedOffset(group, topic);

      for (const ending of ['stop', 'kill'] as const) {
        const leader = await stage.cluster.leaderOf(topic);
        await leader[ending]();
        await stage.cluster.startAll();

        await produceMore();
        await expectToCatchUp(kind, { consumer, written, produceMore, committedOffset });
      }

      expect(keysOf(recordsIn(await stage.storedLog(topic)))).toEqual(keysOf(written));
    });

    scenario(`carries on with ${actors} after their topic is deleted and recreated`, async (scene) => {
      const { client, stage, topic } = scene;
      const { produce, consumer } = await startTraffic(scene);
      const late: Message[] = [];
      async function produceOneMore() {
        const messages = numberedMessages(`late-${late.length}`, 1);
        expect(await produce(messages)).toEqual([late.length]);
        late.push(...messages);
      }

      await stage.recreateTopic(topic);

      if (kind.refusesRecreatedTopics) {
        await expect(produceOneMore()).rejects.toMatchObject({ code: ErrorCode.UNKNOWN_TOPIC_ID });
        await client.call('forgetTopic', { topic });
      }
      // A consumer that checks leader epochs may take the shorter log for a truncation, and go on from its end.
      // On Kafka too, it then never sees what was written before it noticed.
      const hasResumed = async () => {
        if (consumer.records.length > EARLY_COUNT) return true;
        await produceOneMore();
        return false;
      };
      await vi.waitUntil(hasResumed, { timeout: 40_000, interval: 200 });
      await produceOneMore();

      expect(keysOf(recordsIn(await stage.storedLog(topic)))).toEqual(keysOf(late));
      const resumedAt = consumer.records[EARLY_COUNT]?.offset;
      await eventually(() => expect(consumer.keys.slice(EARLY_COUNT)).toEqual(keysOf(late.slice(resumedAt))));
    });
  }
}
