import { deferred } from '../../../../src/client/thenable';
import type { ProducerOptions } from '../../../../src/entry/client';
import { apiVersionsApi } from '../../../../src/protocol/apis/api-versions';
import { endTxnApi } from '../../../../src/protocol/apis/end-txn';
import { findCoordinatorApi } from '../../../../src/protocol/apis/find-coordinator';
import { produceApi } from '../../../../src/protocol/apis/produce';
import { ErrorCode } from '../../../../src/protocol/error-codes';
import { collect, uniqueName, type Stage, type StagedTest } from '../stage';
import { batchesSeenBy, numbers, outcomeOf, refusalOf, valuesIn } from './watching';

/** For tests that wait a step out. A step that should succeed is tried until it does. */
const SHORT_STEPS = { maxBlockMs: 1500 };

export function part(test: StagedTest, versions = [1, 2]) {
  for (const version of versions) {
    const named = (name: string) => `version ${version}: ${name}`;
    const prepare = async (stage: Stage, options: ProducerOptions = {}) => {
      const topic = await stage.topic(1, { 'max.message.bytes': 1000 });
      const { proxy, client } = await stage.proxied({ retryBackoffMaxMs: 100, reconnectBackoffMaxMs: 100 });
      proxy.intercept(apiVersionsApi, async (call) => {
        if (proxy.isDown) return 'hang-up';
        return version === 1 ? { ...(await call.forward()), finalizedFeatures: [] } : undefined;
      });
      const transactionalId = uniqueName('writer');
      const producer = client.producer({ transactionalId, ...options });
      const write = (value: string) => outcomeOf(producer.transaction((tx) => tx.send({ topic, value })));
      return { topic, proxy, producer, transactionalId, write, committed: () => valuesIn(stage, topic) };
    };

    test(
      named('queued transactions commit or abort in turn, with sends that nobody awaits'),
      async ({ stage, expect }) => {
        const { topic, proxy, producer, committed } = await prepare(stage);
        const results = await Promise.allSettled(
          numbers(5).map((value) =>
            producer.transaction(async (tx) => {
              const sent = tx.send({ topic, value });
              if (value === '1') await sent.then(() => Promise.reject(new Error('no')));
              return value;
            }),
          ),
        );
        expect(results).toMatchObject([{ value: '0' }, { reason: { message: 'no' } }, {}, {}, { value: '4' }]);
        await expect.poll(committed).toEqual(['0', '2', '3', '4']);
        expect(proxy.seen(endTxnApi)[0].version).toBe(version === 1 ? 4 : 5);
      },
    );

    test(named('a transaction that fails before it sends costs the next one nothing'), async ({ stage, expect }) => {
      const { producer, write, committed } = await prepare(stage);
      await write('a');
      await outcomeOf(producer.transaction(() => Promise.reject(new Error('no'))));
      await write('b');
      await expect.poll(committed).toEqual(['a', 'b']);
    });

    test(
      named('a failed send aborts, even if it is caught, and no batch invents an epoch'),
      async ({ stage, expect }) => {
        const { topic, proxy, producer, write, committed } = await prepare(stage, { batchNumMessages: 1 });
        const records = ['x'.repeat(2000), ...numbers(8)].map((value) => ({ topic, value }));
        const failing = producer.transaction(async (tx) => {
          await tx.send({ topic, value: 'a' });
          await outcomeOf(tx.sendBatch(records));
        });
        expect(await outcomeOf(failing)).toBe('RECORD_TOO_LARGE');
        expect(new Set(batchesSeenBy(proxy).map(({ epoch }) => epoch)).size).toBe(1);
        const unawaited = producer.transaction((tx) => void tx.sendBatch([{ topic, value: 'b', partition: -1 }]));
        expect(await outcomeOf(unawaited)).toBe('INVALID_ARGUMENT');
        await write('c');
        await expect.poll(committed).toEqual(['c']);
      },
    );

    test(named('offsets are committed or dropped with the transaction'), async ({ stage, expect }) => {
      const { topic, producer, transactionalId: groupId } = await prepare(stage);
      await stage.client.producer().sendBatch(numbers(4).map((value) => ({ topic, value })));
      await producer.transaction((tx) => tx.sendOffsets(groupId, [{ topic, partition: 0, offset: 1 }]));
      const aborted = producer.transaction(async (tx) => {
        await tx.sendOffsets(groupId, [{ topic, partition: 0, offset: 3 }]);
        throw new Error('no');
      });
      await expect(aborted).rejects.toThrow(/^no$/);
      const records = stage.client.consumer({ groupId, topics: [topic], autoOffsetReset: 'earliest' });
      expect(await records[Symbol.asyncIterator]().next()).toMatchObject({ value: { offset: 1 } });
    });

    for (const isOpen of [true, false]) {
      test(
        named(`a producer replaced ${isOpen ? 'in' : 'before'} a transaction stays fenced`),
        async ({ stage, expect }) => {
          const { topic, producer, transactionalId, write, committed } = await prepare(stage);
          const successor = stage.client.producer({ transactionalId });
          const takeOver = () => successor.transaction(() => undefined);
          await write('a');
          if (!isOpen) await takeOver();
          const zombie = producer.transaction((tx) => tx.send({ topic, value: 'zombie' }).then(takeOver));
          expect([await outcomeOf(zombie), await write('zombie')]).toEqual(['PRODUCER_FENCED', 'PRODUCER_FENCED']);
          await successor.transaction((tx) => tx.send({ topic, value: 'b' }));
          await expect.poll(committed).toEqual(['a', 'b']);
        },
      );
    }

    test(named('work that outlasts transaction.timeout.ms is aborted'), async ({ stage, expect }) => {
      const { topic, producer, write, committed } = await prepare(stage, { transactionTimeoutMs: 3000 });
      const stuck = producer.transaction((tx) => tx.send({ topic, value: 'a' }).then(() => deferred().promise));
      expect(await outcomeOf(stuck)).toBe('TIMED_OUT');
      await expect.poll(() => write('b')).toBe('ok');
      await expect.poll(committed).toEqual(['b']);
    });

    for (const isReplaced of [false, true]) {
      test(
        named(`cut off until the broker aborts, it ${isReplaced ? 'yields to a successor' : 'goes on'}`),
        async ({ stage, expect }) => {
          const { topic, proxy, producer, transactionalId, write, committed } = await prepare(stage, {
            transactionTimeoutMs: 3000,
          });
          await expect.poll(() => write('a')).toBe('ok');
          const cutOff = deferred();
          const failing = outcomeOf(
            producer.transaction(async (tx) => {
              await tx.send({ topic, value: 'lost' });
              proxy.isDown = true;
              // The connection that is open swallows the next request.
              proxy.intercept(endTxnApi, () => (proxy.isDown ? 'hang-up' : undefined));
              cutOff.resolve();
              throw new Error('no');
            }),
          );
          await cutOff.promise;
          await stage.client.producer().send({ topic, value: 'behind' });
          await expect.poll(committed).toEqual(['a', 'behind']);
          const successor = stage.client.producer({ transactionalId });
          if (isReplaced) await successor.transaction(() => undefined);
          proxy.isDown = false;
          await failing;
          await expect.poll(() => write('b')).toBe(isReplaced ? 'PRODUCER_FENCED' : 'ok');
          if (isReplaced) await successor.transaction((tx) => tx.send({ topic, value: 'b' }));
          await expect.poll(committed).toEqual(['a', 'behind', 'b']);
        },
      );
    }

    test(named('an abort that was never answered leaves a successor unharmed'), async ({ stage, expect }) => {
      const transactionTimeoutMs = 3000;
      const { topic, proxy, producer, transactionalId, write } = await prepare(stage, { transactionTimeoutMs });
      await expect.poll(() => write('a')).toBe('ok');
      proxy.intercept(endTxnApi, async (call) => {
        await call.forward();
        proxy.intercept(endTxnApi);
        proxy.isDown = true;
        return 'hang-up' as const;
      });
      const failing = outcomeOf(
        producer.transaction((tx) => tx.send({ topic, value: 'b' }).then(() => Promise.reject(new Error('no')))),
      );
      await expect.poll(() => proxy.isDown).toBe(true);
      const lapsedAtMs = performance.now() + transactionTimeoutMs;
      const successor = stage.client.producer({ transactionalId });
      await successor.transaction(() => undefined);
      await expect.poll(() => performance.now()).toBeGreaterThan(lapsedAtMs);
      proxy.isDown = false;
      await failing;
      expect(await write('zombie')).toBe('PRODUCER_FENCED');
      await successor.transaction((tx) => tx.send({ topic, value: 'c' }));
    });

    test(named('waiting for the last transaction to end uses up no retries'), async ({ stage, expect }) => {
      const { proxy, write } = await prepare(stage, { retries: 1 });
      await expect.poll(() => write('a')).toBe('ok');
      let refusalsLeft = 3;
      proxy.intercept(produceApi, (call) =>
        refusalsLeft-- > 0 ? refusalOf(call, ErrorCode.CONCURRENT_TRANSACTIONS) : undefined,
      );
      expect(await write('b')).toBe('ok');
    });

    test(named('a commit whose reply is lost is asked for again'), async ({ stage, expect }) => {
      const { proxy, write, committed } = await prepare(stage);
      proxy.intercept(endTxnApi, (call) => {
        proxy.intercept(endTxnApi);
        return call.forward().then(() => 'hang-up' as const);
      });
      expect([await write('a'), await write('b')]).toEqual(['ok', 'ok']);
      await expect.poll(committed).toEqual(['a', 'b']);
    });

    test(
      named('a commit that is never answered is unknown, and the next transaction is stored'),
      async ({ stage, expect }) => {
        const { topic, proxy, write, committed } = await prepare(stage, SHORT_STEPS);
        proxy.intercept(endTxnApi, (call) => call.forward().then(() => 'hang-up' as const));
        await expect.poll(() => write('a')).toBe('COMMIT_UNKNOWN');
        proxy.intercept(endTxnApi);
        await expect.poll(() => write('b')).toBe('ok');
        await expect.poll(committed).toContain('b');
        expect(await collect(stage.client.read({ topic, isolationLevel: 'read_committed' }))).toHaveLength(2);
      },
    );

    test(named('a try at a commit that was given up before it left is never sent'), async ({ stage, expect }) => {
      const { topic, proxy, producer, write } = await prepare(stage, SHORT_STEPS);
      await expect.poll(() => write('a')).toBe('ok');
      const gate = deferred();
      const late = producer.transaction(async (tx) => {
        await tx.send({ topic, value: 'late' });
        proxy.intercept(findCoordinatorApi, () => gate.promise.then(() => undefined));
        proxy.intercept(endTxnApi, () => {
          proxy.intercept(endTxnApi);
          return { errorCode: ErrorCode.NOT_COORDINATOR };
        });
        proxy.seen(endTxnApi).length = 0;
      });
      expect(await outcomeOf(late)).toBe('COMMIT_UNKNOWN');
      gate.resolve();
      await expect.poll(() => producer.transaction(() => 'recovered')).toBe('recovered');
      expect(proxy.seen(endTxnApi)).toHaveLength(2);
    });
  }

  test('transactions refuse to nest, and one that closes its producer still commits', async ({ stage, expect }) => {
    const topic = await stage.topic();
    const producer = stage.client.producer({ transactionalId: uniqueName('writer') });
    expect(await outcomeOf(producer.send({ topic, value: 'outside' }))).toBe('INVALID_STATE');
    await producer.transaction(async (tx) => {
      expect(await outcomeOf(producer.transaction(() => undefined))).toBe('INVALID_STATE');
      await producer.close();
      await tx.send({ topic, value: 'a' });
    });
    expect(await outcomeOf(producer.transaction(() => undefined))).toBe('CLOSED');
    await expect.poll(() => valuesIn(stage, topic)).toEqual(['a']);
  });
}
