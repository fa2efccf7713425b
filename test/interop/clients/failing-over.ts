import { expect } from 'vitest';
import { recordsIn } from '../../support/batches';
import { upTo } from '../../support/up-to';
import { expectToCatchUp } from './catching-up';
import type { ClientKind } from './client';
import type { Message } from './commands';
import type { Scenario } from './scenario';
import { eventually, keysOf, numberedMessages } from './stage';

export function failingOverScenarios(kind: ClientKind, scenario: Scenario): void {
  for (const [ending, ended] of [
    ['stop', 'stopped'],
    ['kill', 'killed'],
  ] as const) {
    scenario(`follows its leader and its coordinator away from a broker that is ${ended}`, async (scene) => {
      const { client, stage, topic, group } = scene;
      const { cluster } = stage;
      const victim = await cluster.coordinatorOf(group);
      const others = cluster.brokers.filter((broker) => broker !== victim);
      await cluster.createTopic(topic, { assignment: [[victim, ...others].map(({ id }) => id)] });
      const written: Message[] = [];
      async function produceMore() {
        const messages = numberedMessages(`from-${written.length}`, 5, 10);
        const offsets = await client.call('produce', { topic, partition: 0, messages, idempotent: true });
        expect(offsets).toEqual(upTo(5, written.length));
        written.push(...messages);
      }
      await produceMore();
      const consumer = await client.subscribe({ group, topic });
      await eventually(() => expect(consumer.keys).toEqual(keysOf(written)));
      expect(await cluster.leaderOf(topic)).toBe(victim);

      let isGone = false;
      const keepProducing = async () => {
        while (!isGone) await produceMore();
        await produceMore();
      };
      await Promise.all([keepProducing(), victim[ending]().finally(() => (isGone = true))]);

      const committedOffset = () => stage.committedOffset(group, topic);
      await expectToCatchUp(kind, { consumer, written, produceMore, committedOffset });
      await victim.start();
      expect(keysOf(recordsIn(await stage.storedLog(topic)))).toEqual(keysOf(written));
    });
  }
}
