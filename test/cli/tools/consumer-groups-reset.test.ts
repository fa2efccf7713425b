import { beforeAll, describe, expect, test } from 'vitest';
import { parseDatetime, parseDuration } from '../../../src/cli/tools/consumer-groups/times';
import type { Admin } from '../../../src/entry/client';
import { expectRefusal, fileWith } from '../run-tool';
import { filledTopic, joinGroup, NEW_YEAR_MS, offsetsIn } from './group-steps';
import { toolCluster } from './tool-cluster';

const { run, json, client } = toolCluster('consumer-groups');
let admin: Admin;
let groupCount = 0;

beforeAll(async () => {
  admin = client().admin();
  await Promise.all([
    filledTopic(client(), 'orders', 3),
    filledTopic(client(), 'recent', 2, Date.now() - 10 * 3_600_000),
  ]);
  await admin.deleteRecords([{ topic: 'orders', partition: 0, beforeOffset: 2 }]);
});

async function newGroup(groupId = `group-${++groupCount}`) {
  await admin.alterGroupOffsets(groupId, offsetsIn('orders', [4, 7]));
  return groupId;
}
const committed = async (groupId: string) => (await admin.listGroupOffsets(groupId)).map(({ offset }) => offset);
const reset = (groupId: string, line: string, ...more: string[]) =>
  run(`--reset-offsets ${line}`, ...more, '--group', groupId);

test.each([
  ['--all-topics --to-earliest', [2, 0], ''],
  ['--topic orders --topic orders:1 --to-latest', [10, 10, 0], ''],
  ['--topic orders:1,2 --topic orders:1 --to-earliest', [4, 0, 0], ''],
  ['--topic orders --to-current', [4, 7, 0], ''],
  ['--all-topics --to-offset 1', [2, 1], 'orders-0 has no offset 1, so group "g" gets its start, 2.'],
  ['--topic orders:1 --to-offset -1', [4, 0], ''],
  ['--all-topics --shift-by -2', [2, 5], ''],
  ['--all-topics --shift-by 5', [9, 10], 'orders-1 has no offset 12, so group "g" gets its end, 10.'],
  ['--all-topics --to-datetime 2026-01-01T02:30:00.000', [3, 3], ''],
  ['--all-topics --to-datetime 1960-01-01', [2, 0], ''],
  [
    '--topic orders:0 --to-datetime 2026-01-02',
    [10, 7],
    'orders-0 has no record that late, so group "g" gets its end, 10.',
  ],
  ['--topic recent:0 --by-duration PT2H30M', [4, 7, 8], ''],
])('%s gives %j, but only with --execute', async (line, offsets, warning) => {
  const groupId = await newGroup();
  const dryRun = await reset(groupId, line);
  expect([dryRun.stderr, await committed(groupId)]).toEqual([expect.stringContaining('Add --execute'), [4, 7]]);
  const stderr = warning && `millrace: warning: ${warning.replace('"g"', `"${groupId}"`)}\n`;
  expect(await reset(groupId, `${line} --execute`)).toEqual({ exitCode: 0, stdout: dryRun.stdout, stderr });
  expect(await committed(groupId)).toEqual(offsets);
});

test('the plan is a table, JSON or CSV', async () => {
  const groupId = await newGroup('billing');
  expect(await reset(groupId, '--topic orders:1,2 --to-latest --dry-run')).toEqual({
    exitCode: 0,
    stderr: '',
    stdout: `
GROUP           TOPIC           PARTITION  NEW-OFFSET
billing         orders          1          10
billing         orders          2          0
`,
  });
  expect(await json('--reset-offsets --group billing --topic orders:1,2 --to-latest')).toEqual([
    { groupId, topic: 'orders', partition: 1, previousOffset: 7, offset: 10 },
    { groupId, topic: 'orders', partition: 2, previousOffset: null, offset: 0 },
  ]);
  expect((await reset(groupId, '--all-topics --to-current --export')).stdout).toBe('orders,0,4\norders,1,7\n\n');
});

test("all groups' offsets are saved and restored, whatever their names", async () => {
  const groupIds = await Promise.all(['a, "b"', ' é;x;y;z ', '#1'].map((name) => newGroup(name)));
  const saved = await run('--reset-offsets --all-groups --all-topics --to-current --export');
  await run('--reset-offsets --all-groups --all-topics --to-latest --execute');
  expect(await Promise.all(groupIds.map(committed))).toEqual(groupIds.map(() => [10, 10]));
  expect(await run('--reset-offsets --all-groups --execute --from-file', fileWith(saved.stdout))).toMatchObject({
    exitCode: 0,
    stderr: '',
  });
  expect(await Promise.all(groupIds.map(committed))).toEqual(groupIds.map(() => [4, 7]));
});

test('a group with members is refused, and the others are reset', async () => {
  const [busy, idle] = [await newGroup(), await newGroup()];
  const stop = await joinGroup(client(), busy, 3, [{ topics: ['orders'] }]);
  expectRefusal(await reset(busy, '--all-topics --to-latest'), 'has members (it is Stable)');
  const file = fileWith(`${idle},orders,0,5\n${busy},orders,0,5`);
  expectRefusal(await reset(busy, `--group ${idle} --execute --from-file`, file), 'has members');
  expect(await committed(idle)).toEqual([4, 7]);
  expect(await reset(busy, `--group ${idle} --all-topics --to-latest --execute`)).toMatchObject({ exitCode: 1 });
  expect([await committed(busy), await committed(idle)]).toEqual([
    [4, 7],
    [10, 10],
  ]);
  await stop();
});

test("a group is left as it is if one partition's offset can't be worked out", async () => {
  const groupId = await newGroup();
  expectRefusal(await reset(groupId, '--topic orders --shift-by 1 --execute'), 'orders-2: the group has none there');
  expectRefusal(
    await reset(groupId, '--topic orders:0,3 --to-latest --execute'),
    'orders-3: UNKNOWN_TOPIC_OR_PARTITION',
  );
  expectRefusal(await reset(groupId, '--topic orders --topic absent --to-latest --execute'), 'absent: UNKNOWN_TOPIC');
  expect(await committed(groupId)).toEqual([4, 7]);
});

test('a new group is created, with a warning, if its topics are named', async () => {
  expectRefusal(await reset('new', '--all-topics --to-latest --execute'), 'There is no consumer group "new"');
  expect(await reset('new', '--topic orders --to-latest --execute')).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining("doesn't exist yet"),
  });
  expect(await committed('new')).toEqual([10, 10, 0]);
});

describe('--from-file', () => {
  test.each([
    ['a byte order mark, CRLF and blank lines', '\ufeff\r\norders,1,3\r\n \r\norders,0,5\r\n'],
    [
      'semicolons, a title, a header and empty cells',
      'Plan;;;\nTopic;Partition;Offset;\n;;;\norders;0;5;\norders;1;3;',
    ],
    ['a column of notes', 'topic,partition,offset,note\norders,0,5,"late, again"\norders,1,3,'],
    ['empty columns', ',orders,,0,5\n,orders,,1,3'],
    ['UTF-16 and tabs', Buffer.from('\ufefforders\t0\t5\r\norders\t1\t3', 'utf16le')],
    ['quotes, blanks, decimals and CR', '"orders", "0", 5.0\r orders ,1 ,"3"\r'],
    ["Excel's sep line, and columns in another order", 'sep=|\nNEW-OFFSET|topic|partition\n5|orders|0\n3|orders|1\n'],
  ])('reads %s', async (_, content) => {
    const groupId = await newGroup();
    expect(await reset(groupId, '--execute --from-file', fileWith(content))).toMatchObject({ exitCode: 0, stderr: '' });
    expect(await committed(groupId)).toEqual([5, 3]);
  });

  test.each([
    ['orders,1', 'expected the 3 values topic,partition,offset, got 2'],
    ['orders,1,1,234', 'expected the 3 values'],
    ['orders,1,"1,234"', 'the offset must be a whole number'],
    ['orders,1,1.000', 'the offset must be a whole number'],
    ['orders,1,1.2E+11', 'the offset must be a whole number'],
    ['orders,1,-1', 'the offset must be a whole number'],
    ['orders,,1', 'the partition must be a whole number'],
    ['or ders,1,1', '"or ders" is no topic'],
    ['orders,0,6', 'orders-0 of group "strict" is also at'],
    ['"orders,1,1\norders,2,0', 'a closing quote is missing'],
    ['or"ders,1,1', 'quotes must enclose a whole value'],
    ['orders,9,1', "Couldn't look up an offset in orders-9"],
  ])('changes nothing if a line is %j', async (line, cause) => {
    const file = fileWith(`orders,0,5\r\n\r\n${line}\r\n`, 'plan.csv');
    expectRefusal(await reset(await newGroup('strict'), '--execute --from-file', file), `${file}:3: ${cause}`);
    expect(await committed('strict')).toEqual([4, 7]);
  });

  test("resets only the chosen groups, within the log, and none if another's line is bad", async () => {
    const [first, second] = [await newGroup(), await newGroup()];
    const file = fileWith(`${first},orders,0,0\n${first},orders,1,99\n${second},absent,0,1\n`);
    expectRefusal(
      await reset(first, `--group ${second} --execute --from-file`, file).then(withoutWarnings),
      `${file}:3:`,
    );
    expect(await committed(first)).toEqual([4, 7]);
    expect((await reset(first, '--execute --from-file', file)).stderr).toContain(`group "${second}" are left out`);
    expect(await committed(first)).toEqual([2, 10]);
  });

  test.each([
    ['--group g', '\n', 'has no offsets'],
    ['--all-groups', 'orders,0,1', ':1: the line names no group'],
    ['--group g', 'topic,partition,offset,Consumer group\norders,0,1,h', 'has no line for group "g"'],
    ['--group g', 'topic,partition,offset,new offset\norders,0,1,2', ':1: two columns name the offset'],
    ['--group g', 'h,orders,0,1', 'has no line for group "g"'],
    ['--group g --topic orders:0', 'orders,0,1\norders,1,1', ':2: orders-1 is outside --topic'],
  ])('with %s refuses %j', async (line, content, cause) => {
    expectRefusal(await run(`--reset-offsets ${line} --from-file`, fileWith(content)), cause);
  });
});

function withoutWarnings<Output extends { stderr: string }>(output: Output): Output {
  return { ...output, stderr: output.stderr.replace(/^millrace: warning: .*\n/gm, '') };
}

test.each([
  ['2026-01-01T00:00:00.000', 0],
  ['2026-1-1 0:00', 0],
  ['2026-01-01T00:00:01Z', 1000],
  ['2026-01-01T00:00:00.5', 5],
  ['2026-01-01T00:00:00.123456Z', 123],
  ['2026-01-01T05:30:00.000+05:30', 0],
  ['2026-01-01T05:30:00.000+0530', 0],
  ['2025-12-31T16:00:00.000-08', 0],
])('%s is %i ms into 2026', (text, ms) => expect(parseDatetime(text)).toBe(NEW_YEAR_MS + ms));

test('a duration adds up its parts', () => {
  expect(['P1DT2H3M4.5S', 'pt0s', 'P7D'].map(parseDuration)).toEqual([93_784_500, 0, 604_800_000]);
});

test.each([
  ['--all-topics', 'Give one of --to-earliest'],
  ['--to-latest', '--to-latest needs --topic or --all-topics'],
  ['--all-topics --to-latest --shift-by 1', "--to-latest and --shift-by can't be used together"],
  ['--all-topics --topic orders --to-latest', 'cannot be used with'],
  ['--all-topics --to-latest --execute --dry-run', 'cannot be used with'],
  ['--all-topics --to-latest --export --json', 'cannot be used with'],
  ['--all-topics --shift-by 1.5', 'must be a whole number'],
  ['--all-topics --to-datetime 01/02/2026', 'must be like 2026-03-01T09:30:00.000'],
  ['--all-topics --to-datetime 2026-02-30T00:00:00.000', 'no such date'],
  ['--all-topics --to-datetime 2026-02-01T25:00:00.000', 'no such date'],
  ['--all-topics --by-duration P1M', 'like P7D, PT15M'],
  ['--all-topics --by-duration PT', 'like P7D, PT15M'],
])('%s is refused', async (line, cause) => expectRefusal(await reset('g', line), cause));
