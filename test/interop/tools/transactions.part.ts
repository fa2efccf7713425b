import { expect, test } from 'vitest';
import { hangTransaction, liveTransaction, stableOffset } from '../../cli/tools/transaction-steps';
import { uniqueName } from './stage';
import type { Part } from './suite';

const sortedLines = (stdout: string) => stdout.split('\n').sort().join('\n');
const rowsOf = (stdout: string) => stdout.split('\n').slice(1, -1);

export default ((stage) => {
  async function newPartition() {
    const topic = uniqueName('transfers');
    await stage().cluster.createTopic(topic, { assignment: [[1, 2, 3]] });
    return { topic, partition: 0 };
  }

  test('both tools show a live transaction alike, and each can terminate one', async () => {
    const { client, admin, same, kafkas, ours } = stage();
    for (const run of [kafkas, ours]) {
      const [place, id] = [await newPartition(), uniqueName('live')];
      const live = await liveTransaction(client, id, [place]);
      const withoutDuration = (stdout: string) =>
        stdout.replace(/(?<=\t\d{13} +\t)\d+ +/, ({ length }) => '#'.repeat(length));
      expect(await same('transactions', ['describe', '--transactional-id', id], withoutDuration)).toContain('Ongoing');
      const list = ['list', '--transactional-id-pattern', `${id.slice(0, -1)}.`];
      expect(rowsOf(await same('transactions', list))).toHaveLength(1);
      expect(rowsOf(await same('transactions', [...list, '--duration-filter', '3600000']))).toEqual([]);
      const terminated = await run('transactions', ['forceTerminateTransaction', '--transactionalId', id]);
      expect(terminated, terminated.stderr).toMatchObject({ exitCode: 0, stdout: '' });
      await expect.poll(() => stableOffset(admin, place)).toBe(2);
      await expect(live.commit()).rejects.toMatchObject({ name: 'ClientError' });
      expect(await same('transactions', ['describe', '--transactional-id', id], withoutDuration)).toContain('Empty');
    }
  });

  test('both find a hanging transaction beside a live one, at the leader and at a follower, and each aborts one', async () => {
    const { client, admin, same, kafkas, ours } = stage();
    const place = await newPartition();
    const where = ['--topic', place.topic, '--partition', '0'];
    const first = await hangTransaction(admin, uniqueName('hanging'), place);
    await hangTransaction(admin, uniqueName('hanging'), place);
    const live = await liveTransaction(client, uniqueName('live'), [place]);

    for (const replica of [[], ['--broker-id', '2']]) {
      expect(
        rowsOf(await same('transactions', ['describe-producers', ...where, ...replica], sortedLines)),
      ).toHaveLength(3);
      const found = await same('transactions', ['find-hanging', '--topic', place.topic, ...replica], sortedLines);
      expect(rowsOf(found).map((row) => Number(row.split('\t')[5]))).toEqual(expect.arrayContaining([0, 1]));
      expect(rowsOf(found)).toHaveLength(2);
    }
    expect(rowsOf(await same('transactions', ['find-hanging', ...where, '--max-transaction-timeout', '60']))).toEqual(
      [],
    );

    const byProducer = ['--producer-id', `${first.producerId}`, '--producer-epoch', `${first.producerEpoch}`];
    const done = { exitCode: 0, stdout: '' };
    expect(await ours('transactions', ['abort', ...where, ...byProducer, '--coordinator-epoch', '-1'])).toMatchObject(
      done,
    );
    await expect.poll(() => stableOffset(admin, place)).toBe(1);
    expect(await kafkas('transactions', ['abort', ...where, '--start-offset', '1'])).toMatchObject(done);
    await expect.poll(() => stableOffset(admin, place)).toBe(2);
    expect(rowsOf(await same('transactions', ['find-hanging', '--broker-id', '3']))).toEqual([]);
    await live.commit();
  });
}) satisfies Part;
