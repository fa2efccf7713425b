import { expect, onTestFinished, test } from 'vitest';
import { fileWith } from '../../cli/run-tool';
import { filledTopic, joinGroup, offsetsIn } from '../../cli/tools/group-steps';
import { uniqueName } from './stage';
import type { Part } from './suite';

const VIEWS = [[], ['--members'], ['--state']].flatMap((view) => [view, [...view, '--verbose']]);
const sortedLines = (stdout: string) => stdout.split('\n').sort().join('\n');

export default ((stage) => {
  const same = (args: string[], normalise?: typeof sortedLines) => stage().same('consumer-groups', args, normalise);

  async function idleGroup(topic: string, groupId = uniqueName('idle')) {
    await stage().admin.alterGroupOffsets(groupId, offsetsIn(topic, [4, 12]));
    return groupId;
  }

  test('both tools list and describe classic, consumer, mixed and empty groups alike', async () => {
    const { client, admin } = stage();
    const topics = [
      await filledTopic(client, uniqueName('a-topic-with-a-long-name'), 3),
      await filledTopic(client, uniqueName('t')),
    ];
    const run = uniqueName('run');
    const [classic, consumer, mixed, empty] = ['classic', 'consumer', 'mixed', 'empty'].map((name) => `${run}-${name}`);
    await idleGroup(topics[0], empty);
    for (const groupId of [classic, consumer]) await admin.alterGroupOffsets(groupId, offsetsIn(topics[0], [4, 9]));
    await admin.alterGroupOffsets(classic, [{ topic: topics[1], partition: 1, offset: 2, leaderEpoch: 0 }]);
    const newer = { topics, groupProtocol: 'consumer' } as const;
    const stops = await Promise.all([
      joinGroup(client, classic, 3, [
        { topics: [topics[0]], heartbeatIntervalMs: 100 },
        { topics: [topics[0]], heartbeatIntervalMs: 100, groupInstanceId: 'the-first-static-member' },
      ]),
      joinGroup(client, consumer, 5, [newer]),
      joinGroup(client, mixed, 5, [newer, { topics, heartbeatIntervalMs: 100 }]),
    ]);
    onTestFinished(async () => void (await Promise.all(stops.map((stop) => stop()))));

    const groups = [mixed, classic, empty, consumer].flatMap((groupId) => ['--group', groupId]);
    const shown = [];
    for (const view of VIEWS) shown.push(await same(['--describe', ...groups, ...view]));
    for (const text of ['the-first-static-member', 'UPGRADED', ' -2 ', 'Empty']) expect(shown.join()).toContain(text);

    const ofThisRun = (stdout: string) => sortedLines(stdout.replace(new RegExp(`^(?!GROUP|${run}).*\n`, 'gm'), ''));
    const listed = async (...args: string[]) => (await same(['--list', ...args], ofThisRun)).split(run).length - 1;
    expect(await listed()).toBe(4);
    expect(await listed('--state', '--type')).toBe(4);
    expect(await listed('--state', 'empty')).toBe(1);
    expect(await listed('--type', 'Consumer', '--state', 'stable,empty')).toBe(2);
  });

  test('both plan the same resets, and export them alike', async () => {
    const { client, admin } = stage();
    const topic = await filledTopic(client, uniqueName('reset'), 3);
    await admin.deleteRecords([{ topic, partition: 0, beforeOffset: 2 }]);
    const [group, other] = [await idleGroup(topic), await idleGroup(topic, uniqueName('with, a "long" name'))];
    const planned = async (...args: string[]) => {
      const table = await same(['--reset-offsets', '--dry-run', '--group', group, ...args], sortedLines);
      return Array.from(table.matchAll(/\d+$/gm), Number);
    };
    expect(await planned('--topic', topic, '--to-earliest')).toEqual([2, 0, 0]);
    expect(await planned('--topic', `${topic}:1,2`, '--to-latest')).toEqual([10, 0]);
    expect(await planned('--topic', topic, '--to-current')).toEqual([4, 12, 0]);
    expect(await planned('--all-topics', '--to-offset', '1')).toEqual([2, 1]);
    expect(await planned('--all-topics', '--shift-by', '-1')).toEqual([3, 10]);
    expect(await planned('--all-topics', '--by-duration', 'P15000DT1H')).toEqual([2, 0]);
    expect(await planned('--all-topics', '--to-datetime', '2026-01-01T05:00:00.000')).toEqual([5, 5]);
    expect(await planned('--all-topics', '--to-datetime', '2026-01-01T05:00:00.001+01:00')).toEqual([5, 5]);
    expect(await planned('--from-file', fileWith(`${topic},0,1\n${topic},1,7\n`))).toEqual([2, 7]);

    const exporting = ['--reset-offsets', '--dry-run', '--all-topics', '--to-current', '--export', '--group', group];
    expect(await same(exporting, sortedLines)).toBe(`${topic},0,4\n${topic},1,12\n\n`);
    const long = await idleGroup(topic, uniqueName('just-over-the-24'));
    const full = await idleGroup(topic, uniqueName('exactly-that-24'));
    expect(await same([...exporting, '--group', other, '--group', long, '--group', full], sortedLines)).toContain(
      '""long""',
    );
  });

  test("each restores the other's export, and deletes offsets and groups, in the same words", async () => {
    const { client, admin, kafkas, ours } = stage();
    const topic = await filledTopic(client, uniqueName('restored'), 11);
    const said = [];
    for (const [run, other] of [
      [kafkas, ours],
      [ours, kafkas],
    ]) {
      const [group, second] = [await idleGroup(topic), await idleGroup(topic)];
      const both = ['--group', group, '--group', second];
      const offsets = async () => (await admin.listGroupOffsets(group)).map(({ offset }) => offset);
      const saved = await other('consumer-groups', [
        '--reset-offsets',
        ...both,
        '--all-topics',
        '--shift-by',
        '-3',
        '--export',
        '--dry-run',
      ]);
      const outputs = [
        await run('consumer-groups', ['--reset-offsets', ...both, '--from-file', fileWith(saved.stdout), '--execute']),
      ];
      expect(await offsets()).toEqual([1, 9]);
      outputs.push(await run('consumer-groups', ['--delete-offsets', '--group', group, '--topic', `${topic}:0,2,10`]));
      expect(await offsets()).toEqual([9]);
      outputs.push(await run('consumer-groups', ['--delete', ...both]));
      expect(await offsets()).toEqual([]);
      const [reset, ...deletions] = outputs.map(({ stdout }) =>
        stdout.replaceAll(group, 'group').replaceAll(second, 'group'),
      );
      said.push({ exitCodes: outputs.map(({ exitCode }) => exitCode), reset: sortedLines(reset), deletions });
    }
    expect(said[1]).toEqual({ ...said[0], exitCodes: [0, 0, 0] });
  });

  test('both give the same verdict on a pattern', async () => {
    const { kafkas, ours } = stage();
    expect(await same(['--validate-regex', 'orders-(?P<region>.+)'])).toContain('is valid');
    for (const regex of ['[a', 'a(?=b)', '*a']) {
      const args = ['--validate-regex', regex];
      expect((await ours('consumer-groups', args)).stdout).toBe((await kafkas('consumer-groups', args)).stdout);
    }
  });
}) satisfies Part;
