import { expect, test } from 'vitest';
import type { Serde } from '../../src/client/api/serde';
import { serdes } from '../../src/client/serdes';
import { silentLogger } from '../../src/ports/logger';
import { changeSerde } from '../../src/streams/operators/regrouping';
import { GroupAssignor } from '../../src/streams/runtime/group-assignor';

const NEWER = expect.objectContaining({ code: 'NEWER_FORMAT' });

test("a regrouped table's record is refused if its first byte is a newer version's", () => {
  const serde = changeSerde(serdes.string as Serde<unknown>);
  const change = { added: 'new', removed: 'old' };
  const bytes = serde.serialize(change, 'sums-repartition') as Buffer;
  expect([bytes[0], serde.deserialize(bytes, 'sums-repartition')]).toEqual([1, change]);
  bytes[0] = 2;
  expect(() => serde.deserialize(bytes, 'sums-repartition')).toThrow(NEWER);
});

test("an assignment is refused if it is a newer version's", () => {
  // Receiving needs neither the topology nor the settings.
  const assignor = new GroupAssignor(undefined as never, undefined as never, () => [], silentLogger);
  const assignment = (version: number) =>
    Buffer.from(JSON.stringify({ version, instances: [{ server: 'a:1', tasks: ['0_0'] }] }));
  assignor.received(assignment(1));
  expect([...assignor.servers]).toEqual([['0_0', 'a:1']]);
  expect(() => assignor.received(assignment(2))).toThrow(NEWER);
});
