import { groupBy } from '../../../base/group-by';
import { messageOf } from '../../../base/millrace-error';
import { quoted } from '../../../base/settings/quoted';
import type { Admin } from '../../../client/api/admin';
import type { ResetOffset } from '../../../client/api/admin-groups';
import type { PartitionSelection } from '../../../client/api/admin-topics';
import { nameOf } from '../../../client/partitions';
import type { Work } from '../../connection/connect';
import { reportingFailures } from '../../shell/failures';
import { printTable, type Column } from '../../shell/table';
import type { Terminal } from '../../shell/terminal';
import { allGroupIds, findGroups, mapGroups, namedGroups, noSuchGroup } from './chosen-groups';
import type { Flags, RESET_WAYS } from './flags';
import { csvLine, readOffsetsFile, type SavedOffset } from './offsets-file';
import { ResetPlanner, type Destination } from './reset-plans';
import { isSelected, topicSelection } from './topic-selection';

type Way = (typeof RESET_WAYS)[number];
type Row = { readonly groupId: string } & ResetOffset;

const COLUMNS: Column<Row>[] = [
  { heading: 'GROUP', cell: (row) => row.groupId, width: 15, grows: true },
  { heading: 'TOPIC', cell: (row) => row.topic, width: 15, grows: true },
  { heading: 'PARTITION', cell: (row) => row.partition, width: 10 },
  { heading: 'NEW-OFFSET', cell: (row) => row.offset },
];

interface Request {
  /** Undefined for all. */
  readonly named: readonly string[] | undefined;
  /** Undefined for those in which a group has offsets. */
  readonly selection: PartitionSelection | undefined;
  /** A file's lines are by group. */
  readonly to: Destination | Map<string, SavedOffset[]>;
}

export function reset(way: Way, flags: Flags, terminal: Terminal): Work {
  const request = requestOf(way, flags);
  return async ({ admin }) => {
    const groupIds = await idleGroups(admin, terminal, request);
    const plans = await mapGroups(groupIds, (groupId) =>
      planGroup(admin, terminal, request, groupId).catch((error: unknown) => terminal.fail(messageOf(error))),
    );
    // A file is one plan, which may span groups.
    if (request.to instanceof Map && terminal.exitCode !== 0) {
      printRows(terminal, flags, request, []);
      return;
    }
    const rows = plans.flatMap((plan) => plan ?? []);
    printRows(terminal, flags, request, flags.execute ? await commit(admin, terminal, rows) : rows);
    if (!flags.execute && !flags.dryRun && rows.length > 0)
      terminal.warn('Nothing was changed. Add --execute to commit these offsets.');
  };
}

function requestOf(way: Way, flags: Flags): Request {
  const named = namedGroups(flags, '--reset-offsets');
  const selection = flags.topic && topicSelection(flags.topic);
  if (way !== '--from-file') {
    if (selection === undefined && !flags.allTopics) throw new Error(`${way} needs --topic or --all-topics.`);
    return { named, selection, to: destinationOf(way, flags) };
  }
  const lines = readOffsetsFile(flags.fromFile ?? '', named?.length === 1 ? named[0] : undefined);
  const to = groupBy(lines, ({ groupId }) => groupId);
  for (const groupId of named ?? []) {
    if (!to.has(groupId)) throw new Error(`${flags.fromFile} has no line for group ${quoted(groupId)}.`);
  }
  const stray =
    selection && lines.find((line) => (named?.includes(line.groupId) ?? true) && !isSelected(selection, line));
  if (stray) throw new Error(`${stray.place}: ${nameOf(stray)} is outside --topic. Remove the line, or the flag.`);
  return { named, selection, to };
}

export function destinationOf(way: Exclude<Way, '--from-file'>, flags: Flags): Destination {
  const { toOffset = 0, shiftBy = 0, toDatetime = 0, byDuration = 0 } = flags;
  const destinations: Record<typeof way, Destination> = {
    '--to-earliest': 'earliest',
    '--to-latest': 'latest',
    '--to-current': 'current',
    '--to-offset': { offset: Math.max(0, toOffset) },
    '--shift-by': { shiftBy },
    '--to-datetime': { timestamp: Math.max(0, toDatetime) },
    '--by-duration': { timestamp: Math.max(0, Date.now() - byDuration) },
  };
  return destinations[way];
}

/** With those that don't exist yet, if the request says which partitions they are to have. */
async function idleGroups(admin: Admin, terminal: Terminal, { named, selection, to }: Request): Promise<string[]> {
  let groupIds = named ?? (await allGroupIds(admin, terminal));
  if (to instanceof Map) {
    const chosen = new Set(groupIds);
    const why = named ? 'no --group names it' : "it doesn't exist; name it with --group to create it";
    for (const id of to.keys())
      if (!chosen.has(id)) terminal.warn(`The lines of group ${quoted(id)} are left out: ${why}.`);
    groupIds = groupIds.filter((groupId) => to.has(groupId));
  }
  const { found, missingIds } = await findGroups(admin, terminal, groupIds);
  const idleIds: string[] = [];
  for (const { groupId, state } of found) {
    if (state === 'Empty') idleIds.push(groupId);
    else terminal.fail(`Group ${quoted(groupId)} has members (it is ${state}). Stop its consumers before a reset.`);
  }
  for (const groupId of named ? missingIds : []) {
    if (selection === undefined && !(to instanceof Map)) terminal.fail(noSuchGroup(groupId));
    else {
      terminal.warn(`Group ${quoted(groupId)} doesn't exist yet. The reset creates it.`);
      idleIds.push(groupId);
    }
  }
  return idleIds.sort();
}

async function planGroup(
  admin: Admin,
  terminal: Terminal,
  { selection, to }: Request,
  groupId: string,
): Promise<Row[]> {
  const planner = new ResetPlanner(admin, terminal, groupId);
  const plan = await (to instanceof Map
    ? planner.planSaved(to.get(groupId) ?? [])
    : planner.plan(selection ?? (await admin.listGroupOffsets(groupId)), to));
  if (plan?.length === 0) terminal.warn(`Group ${quoted(groupId)} has no offsets. Name its topics with --topic.`);
  return (plan ?? []).map((each) => ({ groupId, ...each }));
}

/** Gives the rows that were committed. */
async function commit(admin: Admin, terminal: Terminal, rows: readonly Row[]): Promise<Row[]> {
  const committed = await mapGroups([...groupBy(rows, ({ groupId }) => groupId)], async ([groupId, plan]) => {
    const done = new Set((await reportingFailures(terminal, admin.alterGroupOffsets(groupId, plan))).map(nameOf));
    return plan.filter((row) => done.has(nameOf(row)));
  });
  return committed.flat();
}

function printRows(terminal: Terminal, flags: Flags, { named }: Request, rows: readonly Row[]): void {
  if (flags.json) {
    terminal.printJson(rows);
    return;
  }
  if (rows.length === 0 && terminal.exitCode !== 0) return;
  if (flags.export) for (const row of rows) terminal.print(csvLine(row, named?.length !== 1));
  terminal.print();
  if (!flags.export) printTable(terminal, COLUMNS, rows);
}
