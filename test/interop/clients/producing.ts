import { expect } from 'vitest';
import { readBatches, recordsIn } from '../../support/batches';
import { upTo } from '../../support/up-to';
import type { ClientKind } from './client';
import type { Message } from './commands';
import type { Scenario } from './scenario';
import { contentOf, eventually, numberedMessages } from './stage';

/** Nulls, empties and repeated header keys, as far as the client can write them. */
export function awkwardMessages({ writesEmptyAsNull, lacksNullHeaderValues }: ClientKind, label: string): Message[] {
  const headers = [
    ['twice', 'first'],
    ['twice', 'second'],
    ...(lacksNullHeaderValues ? [] : [['null', null] as const]),
    ['empty', ''],
    ['größe', '✓'],
  ] as const;
  return [
    { key: label, value: 'compressible '.repeat(50), headers },
    { key: null, value: 'no key, 水車', headers },
    { key: 'tombstone', value: null, headers },
    { key: null, value: null, headers },
    ...(writesEmptyAsNull ? [] : [{ key: '', value: '', headers: [] }]),
  ];
}

export function producingScenarios(kind: ClientKind, scenario: Scenario): void {
  for (const codec of kind.codecs) {
    scenario(
      `has what it wrote with codec ${codec} stored so, and reads it back`,
      async ({ client, stage, topic, group }) => {
        await stage.createTopic(topic);
        // Several of each codec's blocks to a batch, for the clients that make large batches.
        const messages = numberedMessages(codec, 300, 1000);

        expect(await client.call('produce', { topic, partition: 0, messages, codec })).toEqual(upTo(300));

        const storedCodecs = new Set(readBatches(await stage.storedLog(topic)).map((batch) => batch.codec));
        expect([...storedCodecs]).toEqual([codec === 'none' ? 'uncompressed' : codec]);
        const consumer = await client.subscribe({ group, topic });
        const expected = messages.map((message, offset) => ({ ...message, partition: 0, offset }));
        await eventually(() => expect(consumer.records.length).toBeGreaterThanOrEqual(expected.length));
        expect(consumer.records).toEqual(expected);
      },
    );
  }

  scenario('keeps null keys, null values and awkward headers', async ({ client, stage, topic, group }) => {
    await stage.createTopic(topic);
    const messages = awkwardMessages(kind, 'first');

    await client.call('produce', { topic, partition: 0, messages });

    expect(contentOf(recordsIn(await stage.storedLog(topic)))).toEqual(messages);
    const consumer = await client.subscribe({ group, topic });
    await eventually(() => expect(contentOf(consumer.records)).toEqual(messages));
  });

  scenario('creates a topic by writing to it', async ({ client, stage, topic }) => {
    const messages = numberedMessages('first', 3);

    expect(await client.call('produce', { topic, partition: 0, messages })).toEqual([0, 1, 2]);

    expect(contentOf(recordsIn(await stage.storedLog(topic)))).toEqual(messages);
  });
}
