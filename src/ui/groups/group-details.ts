import { groupBy } from '../../base/group-by';
import type { GroupListing } from '../../client/api/admin-groups';
import { nameOf } from '../../client/partitions';
import type { Timeline } from '../api/call';
import { VERDICTS, type GroupCalls, type GroupDetails, type MemberRow, type PartitionRow } from '../api/groups';
import { listPage, pageOf } from '../server/list-page';
import { GroupProgress, lagOf } from './group-progress';
import { byLag, groupRow, partitionRows, topicsOf } from './group-rows';
import type { KnownGroup } from './known-group';

const CHART_LINES = 6;
const MAX_TOPICS = 1000;
const MAX_TOPICS_PER_MEMBER = 20;

type Ask = GroupCalls['describeGroup']['ask'];

export function groupDetails(group: KnownGroup, ask: Ask): GroupDetails {
  const progress = group.progress ?? new GroupProgress();
  const rows = partitionRows(progress);
  const wanted = ask.search.trim().toLowerCase();
  const matches = rows.filter((row) => searchedTextOf(row).includes(wanted));
  const memberAsk = { search: '', sortBy: 'name', isDescending: false, page: ask.memberPage };
  const row = groupRow(group);
  return {
    ...row,
    coordinatorId: group.listing.coordinatorId,
    assignor: progress.description?.assignor ?? null,
    stuckAfterMs: progress.stuckAfterMs,
    commitRate: progress.rateOf('committed'),
    writeRate: progress.rateOf('written'),
    allTopics: topicsOf(progress).slice(0, MAX_TOPICS),
    timeline: worstTimeline(progress, matches),
    partitions: pageOf(sorted(matches, ask), ask.page, rows.length),
    members: listPage(memberRows(progress, rows), memberAsk, ({ clientId, memberId }) => `${clientId} ${memberId}`),
    obstacle: obstacleOf(group.listing, row.memberCount),
  };
}

/** A running consumer would carry on from where it is, and commit over the change. */
export function obstacleOf({ groupId, type, state }: GroupListing, memberCount: number | null): string | null {
  if (type === 'share' || groupId === '') return "The console can't change this kind of group.";
  if (state === 'Empty') return null;
  const members = memberCount ? `, with ${memberCount} ${memberCount === 1 ? 'member' : 'members'}` : '';
  return `The group is active${members}. Stop its consumers first, or they would commit over the change.`;
}

function searchedTextOf(row: PartitionRow): string {
  const { clientId = '', clientHost = '', memberId = '', instanceId = '' } = row.owner ?? {};
  return [nameOf(row), clientId, clientHost, memberId, instanceId].join('\n').toLowerCase();
}

/** The rows come by topic and partition, which settles ties. */
function sorted(rows: readonly PartitionRow[], { sortBy, isDescending }: Ask): readonly PartitionRow[] {
  const direction = isDescending ? -1 : 1;
  return {
    partition: () => (isDescending ? rows.toReversed() : rows),
    lag: () => rows.toSorted((one, other) => -direction * byLag(one, other)),
    status: () => rows.toSorted((one, other) => direction * (rankOf(one) - rankOf(other))),
  }[sortBy]();
}

/** A healthy partition is behind at one sample and caught up at the next, and its row shouldn't jump about for that. */
function rankOf({ verdict }: PartitionRow): number {
  return Math.min(VERDICTS.indexOf(verdict), VERDICTS.indexOf('behind'));
}

function worstTimeline({ history }: GroupProgress, rows: readonly PartitionRow[]): Timeline {
  const candidates = rows
    .filter(({ lag }) => lag !== null)
    .map((row, index) => ({ index, name: nameOf(row), isStuck: row.verdict === 'stuck' }))
    .map((each) => ({ ...each, peak: history.peakOf(each.name) }));
  const worst = candidates
    .sort((one, other) => Number(other.isStuck) - Number(one.isStuck) || other.peak - one.peak)
    .slice(0, CHART_LINES);
  // In a fixed order, each keeps its colour.
  return history.timelineOf(worst.sort((one, other) => one.index - other.index).map(({ name }) => name));
}

function memberRows({ description }: GroupProgress, rows: readonly PartitionRow[]): MemberRow[] {
  const byOwner = groupBy(rows, ({ owner }) => owner?.memberId);
  return (description?.members ?? []).map(({ memberId, instanceId, clientId, clientHost }) => {
    const owned = byOwner.get(memberId) ?? [];
    const assignment = [...groupBy(owned, ({ topic }) => topic)]
      .slice(0, MAX_TOPICS_PER_MEMBER)
      .map(([topic, itsRows]) => ({ topic, partitions: itsRows.map(({ partition }) => partition) }));
    const stuckCount = owned.filter(({ verdict }) => verdict === 'stuck').length;
    const owner = { memberId, instanceId, clientId, clientHost };
    return { ...owner, partitionCount: owned.length, assignment, lag: lagOf(owned), stuckCount };
  });
}
