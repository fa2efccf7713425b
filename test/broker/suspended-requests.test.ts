import { expect, test, vi } from 'vitest';
import { handleListOffsets } from '../../src/broker/handlers/list-offsets';
import { handleProduce } from '../../src/broker/handlers/produce';
import { WriteGate } from '../../src/broker/transactions/write-gate';
import { ErrorCode } from '../../src/protocol/error-codes';
import { ParkedFetch } from '../../src/replication/parked-fetch';
import { leaderRig } from '../leader/leader-rig';
import { makeBatch } from '../support/batches';
import { settle } from '../support/fake-clock';
import { produceRequest } from '../support/record-client';

/** The handlers' parts around partitions with no followers, with a validator that accepts everything, the first batch slowly. */
async function slowlyValidated() {
  const rig = await leaderRig({ partitions: 2, state: { replicas: [1], isr: [1] } });
  const { log, clock } = rig;
  const leader = rig.leader();
  const validated: Buffer[] = [];
  const validate = (records: Buffer) => {
    const verdict = { batch: Buffer.from(records) };
    return validated.push(Buffer.from(records)) === 1 ? Promise.resolve(verdict) : verdict;
  };
  const parts = {
    ...rig.parts,
    validator: { validate },
    writeGate: new WriteGate({ ask: vi.fn(), verifiesOlderProtocol: () => true }),
  };
  return { log, leader, clock, parts, validated, exchange: { apiVersion: 12, reply: vi.fn(), overlap: vi.fn() } };
}

test('a Produce that waits for one batch keeps the bytes of the next, though the connection reuses them', async () => {
  const { parts, exchange, validated } = await slowlyValidated();
  const reused = makeBatch(['second']);
  handleProduce(parts, produceRequest([makeBatch(['first']), reused]), exchange);
  reused.fill(0);
  await settle();
  expect(validated).toEqual([makeBatch(['first']), makeBatch(['second'])]);
});

test('requests that wait one after another keep their bytes in the same buffer', async () => {
  const { parts, exchange } = await slowlyValidated();
  const seen: Buffer[] = [];
  parts.validator.validate = (records) => (seen.push(records), Promise.resolve({ batch: Buffer.from(records) }));
  for (const count of [1, 2]) {
    handleProduce(parts, produceRequest([makeBatch(['first']), makeBatch([Buffer.alloc(20_000)])]), exchange);
    await vi.waitFor(() => expect(exchange.reply).toHaveBeenCalledTimes(count));
  }
  expect(seen[1]!.buffer === seen[3]!.buffer).toBe(true);
});

test('a batch is not written when its leader closed while it was being checked', async () => {
  const { parts, exchange, leader, log } = await slowlyValidated();
  handleProduce(parts, produceRequest([makeBatch(['late'])]), exchange);
  leader.close(ErrorCode.NOT_LEADER_OR_FOLLOWER);
  await vi.waitFor(() => expect(exchange.reply).toHaveBeenCalled());
  expect(log.logEndOffset).toBe(0);
  expect(exchange.reply.mock.calls).toMatchObject([
    [{ responses: [{ partitionResponses: [{ errorCode: ErrorCode.NOT_LEADER_OR_FOLLOWER }] }] }],
  ]);
});

test('a look-up by time gives no offset when its leader closed during the search', async () => {
  const { parts, exchange, leader } = await slowlyValidated();
  leader.append(makeBatch(['a']));
  const partitions = [{ partitionIndex: 0, currentLeaderEpoch: -1, timestamp: 0 }];
  const reply = handleListOffsets(parts, { replicaId: -1, topics: [{ name: 'orders', partitions }] }, exchange);
  leader.close(ErrorCode.NOT_LEADER_OR_FOLLOWER);
  expect((await reply).topics).toMatchObject([{ partitions: [{ errorCode: ErrorCode.NOT_LEADER_OR_FOLLOWER }] }]);
});

test('a fetch does not wait for records that arrived between its read and its parking', async () => {
  const { leader, log, clock } = await slowlyValidated();
  const awaited = [{ leader, isStableOnly: false, visibleBytesAtOffset: log.committedBytes, maxBytes: 1000 }];
  leader.append(makeBatch(['a']));
  const ready = vi.fn();
  new ParkedFetch(awaited, 1, 60_000, clock, ready);
  await settle();
  expect(ready).toHaveBeenCalledTimes(1);
});
