import { expect, test } from 'vitest';
import { ZERO_UUID } from '../../src/base/uuid';
import { TOPIC_SETTINGS } from '../../src/metadata/topic-settings';
import { findCoordinatorApi } from '../../src/protocol/apis/find-coordinator';
import { listGroupsApi } from '../../src/protocol/apis/list-groups';
import { listTransactionsApi } from '../../src/protocol/apis/list-transactions';
import { ErrorCode } from '../../src/protocol/error-codes';
import { isNullableIn, isPresentIn, type Field, type Fields } from '../../src/protocol/schema/fields';
import { allApis, versionsOf } from '../support/all-apis';
import { startFaultyBroker } from '../support/faulty-broker';
import { seededRandom } from '../support/seeded-random';

const LONGEST_WAIT_MS = 2 ** 31;
/** These wait for other members, or for the clock. */
const HELD_APIS = ['JoinGroup', 'SyncGroup', 'InitProducerId'];
const RECORD_APIS = ['Produce', 'Fetch'];

const TOPICS = ['orders', 'orders', 'a.b', 'a_b', '__consumer_offsets'];
const ODD_TEXTS = ['', '..', '__proto__', 'a/b', '\0', '😀', '<default>', 'x'.repeat(32_767), '語'.repeat(10_922)];
const LIKELY: Record<string, readonly unknown[]> = {
  groupId: ['billing', 'audit'],
  groups: ['billing', 'audit'],
  groupsNames: ['billing', 'audit'],
  groupInstanceId: [null, null, 'one', 'two'],
  protocolType: ['consumer'],
  protocolName: ['orders'],
  sessionTimeoutMs: [10_000],
  resourceType: [2, 2, 4],
  resourceName: [...TOPICS, '', '1'],
  value: ['1', '1048576', 'compact', 'delete', 'true', '-1'],
  replicationFactor: [1, -1],
};

/** Well-formed requests that mostly name things that exist, and now and then hold the oddest value that fits. */
function requestMaker(seed: number) {
  const random = seededRandom(seed);
  const pick = <T>(choices: readonly T[]) => choices[random.bytes(2).readUInt16BE() % choices.length]!;
  const isOdd = () => random.bytes(1)[0]! < 20;
  const seen = { memberId: [''], topicId: [ZERO_UUID], generationId: [-1] };

  function valueOf(field: Field, name: string, version: number, within: string): unknown {
    const { type } = field;
    if (isNullableIn(field, version) && isOdd()) return null;
    if (type.kind === 'struct') return message(type.fields, version, name);
    if (type.kind === 'array') {
      const length = pick(name === 'assignments' ? [0, 0, 0, 1] : [0, 1, 1, 1, 2, 3]);
      return Array.from({ length }, () => valueOf(type.element, name, version, within));
    }
    if (name in LIKELY && !isOdd()) return pick(LIKELY[name]!);
    switch (type.kind) {
      case 'boolean':
        return pick([false, false, true]);
      case 'bytes':
        return random.bytes(pick([0, 6, 40]));
      case 'uuid':
        return pick([ZERO_UUID, ...seen.topicId.slice(-3)]);
      case 'bigInt64':
        return pick([0n, 5n, -(2n ** 63n), 2n ** 63n - 1n]);
      case 'string':
        if (isOdd()) return pick(ODD_TEXTS);
        if (name === 'memberId') return pick(['', ...seen.memberId.slice(-3)]);
        return pick(within === 'configs' ? [...Object.keys(TOPIC_SETTINGS), 'log.retention.ms'] : TOPICS);
      default: {
        const bits = Math.min(53, Number(type.kind.slice('int'.length)) - 1);
        if (isOdd()) return pick([-(2 ** bits) + 1, 2 ** bits - 1]);
        return pick(name.startsWith('generationId') ? [-1, ...seen.generationId.slice(-2)] : [-1, 0, 0, 1, 2]);
      }
    }
  }

  function message(fields: Fields, version: number, within = '') {
    const present = Object.entries(fields).filter(([, field]) => isPresentIn(field, version));
    return Object.fromEntries(present.map(([name, field]) => [name, valueOf(field, name, version, within)]));
  }

  function learn(reply: unknown): void {
    if (typeof reply !== 'object' || reply === null || Buffer.isBuffer(reply)) return;
    for (const [name, value] of Object.entries(reply)) {
      const known = (seen as Record<string, unknown[] | undefined>)[name];
      if (known === undefined) learn(value);
      else if (value !== null && !known.includes(value)) known.push(value);
    }
  }

  return { pick, message, learn };
}

test.each([1, 2])(
  'any well-formed request is answered, and the next start can load what it left (seed %i)',
  async (seed) => {
    const settings = {
      'offsets.topic.num.partitions': 2,
      'offsets.retention.check.interval.ms': 2 ** 28,
      'log.cleaner.backoff.ms': 2 ** 28,
      'log.retention.check.interval.ms': 2 ** 28,
      'producer.id.expiration.check.interval.ms': 2 ** 28,
      'log.flush.offset.checkpoint.interval.ms': 2 ** 28,
    };
    const broker = await startFaultyBroker(settings);
    const { pick, message, learn } = requestMaker(seed);
    const apis = allApis.filter(({ name }) => !RECORD_APIS.includes(name));
    const held = new Set<Promise<unknown>>();
    for (let step = 0; step < 3000; step++) {
      const api = pick(apis);
      const version = pick(versionsOf(api));
      const request = message(api.request, version);
      if (HELD_APIS.includes(api.name)) {
        const { wire } = await broker.connect();
        const reply = wire
          .send(api, version, request)
          .then(learn)
          .then(() => held.delete(reply));
        held.add(reply);
      } else {
        learn(await broker.client.wire.send(api, version, request));
      }
      if (step % 100 === 0) await broker.clock.advance(3000);
    }
    await expect.poll(() => broker.clock.advance(LONGEST_WAIT_MS).then(() => held.size)).toBe(0);
    const unfinished = { stateFilters: ['PrepareCommit', 'PrepareAbort'] };
    expect((await broker.client.wire.send(listTransactionsApi, 0, unfinished)).transactionStates).toEqual([]);

    await broker.stop();
    const { client, logger } = await startFaultyBroker(settings, broker.disk, seed + 100);
    await client.wire.send(findCoordinatorApi, 2, { key: 'billing' });
    await expect.poll(async () => (await client.wire.send(listGroupsApi, 4, {})).errorCode).toBe(ErrorCode.NONE);
    expect([...broker.logger.entries, ...logger.entries].filter(({ level }) => level === 'error')).toEqual([]);
  },
);
