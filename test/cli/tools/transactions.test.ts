import { describe, expect, test } from 'vitest';
import { listTransactionsApi } from '../../../src/protocol/apis/list-transactions';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { expectRefusal, runTool } from '../run-tool';
import { toolCluster } from './tool-cluster';
import { hangTransaction, liveTransaction, stableOffset } from './transaction-steps';

const { run, json, client, address, proxied } = toolCluster('transactions', 3);
const QUIET_SUCCESS = { exitCode: 0, stdout: '', stderr: '' };

async function newPartition(topic: string) {
  const admin = client().admin();
  await admin.createTopics([{ topic, replicaAssignment: [[1, 2]] }]);
  return { admin, place: { topic, partition: 0 }, where: `--topic ${topic} --partition 0` };
}

test('a live transaction is listed and described, with its producer', async () => {
  const { place, where } = await newPartition('shown');
  const live = await liveTransaction(client(), 'shown-1', [place]);
  const [listed] = await json('list --transactional-id-pattern shown-\\d --duration-filter -1');
  const { producerId, coordinatorId } = listed;
  expect(listed).toEqual({ transactionalId: 'shown-1', state: 'Ongoing', producerId, coordinatorId });
  expect((await run('list --transactional-id-pattern shown.*')).stdout).toBe(
    'TransactionalId\tCoordinator\tProducerId\tTransactionState\t\n' +
      `shown-1        \t${coordinatorId}          \t${String(producerId).padEnd(10)}\tOngoing         \t\n`,
  );
  expect(await json('list --transactional-id-pattern shown')).toEqual([]);
  expect(await json('list --transactional-id-pattern shown.* --duration-filter 3600000')).toEqual([]);
  const times = { timeoutMs: 60_000, startTimestamp: expect.any(Number), durationMs: expect.any(Number) };
  expect(await json('describe --transactional-id shown-1')).toEqual([
    { ...listed, ...times, producerEpoch: 0, partitions: [place] },
  ]);
  expect(await json(`describe-producers ${where} --broker-id 2`)).toMatchObject([
    { ...place, producerId, transactionStartOffset: 0 },
  ]);
  await live.commit();
  await expect.poll(async () => (await run(`describe-producers ${where}`)).stdout).toMatch(/\tNone +\t\n$/);
});

test('a hanging transaction is found and aborted, and a live one as old is left alone', async () => {
  const { admin, place, where } = await newPartition('stuck');
  const hanging = await hangTransaction(admin, 'forgotten', place);
  const live = await liveTransaction(client(), 'beside', [place]);
  for (const scope of ['', ' --topic stuck', ` ${where}`, ' --broker-id 1', ' --broker-id 2']) {
    expect(await json(`find-hanging${scope}`)).toMatchObject([{ ...hanging, transactionStartOffset: 0 }]);
  }
  expect((await run('find-hanging --topic stuck')).stdout).toMatch(/\nstuck\t.*\t20 +\t\n$/);
  expect(await json('find-hanging --broker-id 3')).toEqual([]);
  expect(await json('find-hanging --max-transaction-timeout 30')).toEqual([]);
  await live.commit();
  expect(await stableOffset(admin, place)).toBe(0);

  expectRefusal(await run(`abort ${where} --start-offset 7`), 'No open transaction starts at offset 7 of stuck-0');
  const stdout = `${JSON.stringify([{ ...hanging, coordinatorEpoch: -1 }])}\n`;
  expect(await run(`abort ${where} --start-offset 0 --json`)).toEqual({ ...QUIET_SUCCESS, stdout });
  await expect.poll(() => stableOffset(admin, place)).toBe(4);
  expect(await json('find-hanging')).toEqual([]);
});

describe('find-hanging reports no live transaction', () => {
  test('that commits during the search', async () => {
    const { admin, place } = await newPartition('ending');
    const live = await liveTransaction(client(), 'ending', [place]);
    const { proxy, run } = await proxied();
    let committed: Promise<void> | undefined;
    proxy.intercept(listTransactionsApi, async () => {
      await (committed ??= live.commit());
      await expect.poll(async () => (await admin.describeTransactions(['ending']))[0].state).toBe('CompleteCommit');
      return undefined;
    });
    expect(await run('find-hanging --topic ending --json')).toEqual({ ...QUIET_SUCCESS, stdout: '[]\n' });
    expect(committed).toBeDefined();
  });

  test("whose coordinator doesn't answer", async () => {
    const { place } = await newPartition('unasked');
    const live = await liveTransaction(client(), 'unasked', [place]);
    const { proxy, run } = await proxied();
    proxy.intercept(listTransactionsApi, () => ({ errorCode: ErrorCode.UNKNOWN_SERVER_ERROR }));
    expectRefusal(await run('find-hanging --topic unasked'), "Couldn't list the transactions of broker 1");
    await live.commit();
  });
});

test('aborting a part of a live transaction warns, and terminating it shuts its producer out', async () => {
  const [{ admin, place, where }, other] = await Promise.all([newPartition('part'), newPartition('rest')]);
  const live = await liveTransaction(client(), 'whole', [place, other.place]);
  const [{ producerId }] = await admin.describeTransactions(['whole']);
  expect(await run(`abort ${where} --producer-id ${producerId} --producer-epoch 0 --coordinator-epoch -1`)).toEqual({
    ...QUIET_SUCCESS,
    stderr: expect.stringContaining('"whole" may still commit the rest'),
  });
  expect([await stableOffset(admin, place), await stableOffset(admin, other.place)]).toEqual([2, 0]);
  expect(await json('forceTerminateTransaction --transactionalId whole')).toMatchObject([
    { transactionalId: 'whole', producerId },
  ]);
  await expect.poll(() => stableOffset(admin, other.place)).toBe(2);
  await expect(live.commit()).rejects.toMatchObject({ name: 'ClientError' });
});

test("terminating an unknown id warns, and doesn't create it", async () => {
  const stderr = expect.stringContaining('nothing to abort');
  expect(await run('forceTerminateTransaction --transactional-id typo')).toEqual({ ...QUIET_SUCCESS, stderr });
  expectRefusal(await run('describe --transactional-id typo'), 'There is no transactional id "typo"');
});

test("the connection's flags may come before or after the action", async () => {
  const args = ['--json', 'list', '--transactional-id-pattern', 'none', '--bootstrap-server', address()];
  expect(await runTool(['transactions', ...args])).toEqual({ ...QUIET_SUCCESS, stdout: '[]\n' });
  expectRefusal(await run('list --bootstrap-server', address()), '--bootstrap-server is given more than once');
});

test('a place that does not exist is named at once', async () => {
  const { where } = await newPartition('narrow');
  expectRefusal(await run(`describe-producers ${where} --broker-id 3`), 'Broker 3 has no replica of narrow-0');
  expectRefusal(await run('describe-producers --topic narrow --partition 1'), 'narrow has no partition 1');
  expectRefusal(await run('find-hanging --broker-id 9'), '--broker-id 9 is no live broker');
  expectRefusal(await run('find-hanging --topic absent'), 'absent: UNKNOWN_TOPIC_OR_PARTITION');
});

test.each([
  ['lst', "unknown command 'lst' (Did you mean list?)"],
  ['describe', "'--transactional-id <id>' not specified"],
  ['describe --transactional-id=', "can't be empty"],
  ['describe --transactional-id a --transactional-id b', 'given more than once'],
  ['list --transactional-id-pattern (', 'missing closing )'],
  ['find-hanging --partition 0', '--partition needs --topic'],
  ['abort --topic t --partition 0', 'abort needs --start-offset'],
  ['abort --topic t --partition 0 --producer-id 1 --producer-epoch 0', 'needs --coordinator-epoch'],
  ['abort --topic t --partition 0 --producer-id 1 --start-offset 0', 'cannot be used with'],
])('%s is refused', async (line, cause) => expectRefusal(await run(line), cause));

test('an action has help of its own, and -v gives the version', async () => {
  expect(await run('abort --help')).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('--start-offset 42'),
  });
  expect(await run('-v')).toEqual(await runTool(['--version']));
});
