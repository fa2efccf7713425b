import { expect, test } from 'vitest';
import { ClientError } from '../../src/client/client-error';
import { produceAsk, redriveAsk } from '../../src/ui/records/record-schemas';
import type { TopicReader } from '../../src/ui/records/topic-reader';
import { Walk } from '../../src/ui/records/walk';
import { checked } from '../../src/ui/server/handler';

test('offsets that are deleted under a walk count once, even if it goes back before them', async () => {
  let start = 0;
  const reader = {
    startOf: async () => start,
    async fetch(_partition: number, at: number) {
      if (at < start) throw new ClientError('OFFSET_OUT_OF_RANGE', 'Deleted.');
      return { records: [], nextOffset: at + 10 };
    },
  } as unknown as TopicReader;
  const first = new Walk(reader, { partition: 0, from: 0, to: 100 }, 'newer', 10);
  await first.next();
  start = 60;
  await first.next();
  expect(first.deletedOffsets).toBe(50);

  first.rewindTo(5);
  const second = new Walk(reader, first, 'newer', 10);
  await second.next();
  expect(first.deletedOffsets + second.deletedOffsets).toBe(55);
});

test('a value or a redrive that is too large is refused with what to do instead', () => {
  const value = { encoding: 'text', data: 'x'.repeat(4 * 1024 * 1024 + 1) };
  expect(() => checked(produceAsk, { topic: 'a', key: null, value, headers: [] })).toThrow('Use Resend');
  const confirmedTopics = Array.from({ length: 101 }, (_, index) => `origin-${index}`);
  expect(() => checked(redriveAsk, { topic: 'a', toTopic: null, confirmedTopics, cursor: '' })).toThrow('Choose fewer');
});
