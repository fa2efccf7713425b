import type { VNode } from 'preact';
import type { Coverage } from '../../api/groups';
import { count, countOf, visible } from '../format';
import { GroupState, StuckBadge } from '../groups/group-badges';
import { Name } from '../parts/name';
import { Empty, Loaded } from '../parts/states';
import { Table } from '../parts/table';
import { paths } from '../paths';
import { REFRESH_MS, useAnswer } from '../use-answer';

/** Why a topic may have more readers than were found. */
export function doubtAbout({ groupCount, sampledCount, problem }: Coverage): string | undefined {
  if (sampledCount >= groupCount && problem === null) return undefined;
  const unsampled = `${count(sampledCount)} of ${countOf(groupCount, 'group')} have been looked at.`;
  const reasons = [sampledCount < groupCount && unsampled, problem && visible(problem)];
  return `Some readers may be missing. ${reasons.filter(Boolean).join(' ')}`;
}

export function GroupsTab({ topic }: { readonly topic: string }): VNode {
  return (
    <Loaded asked={useAnswer('listTopicReaders', { topic }, REFRESH_MS)}>
      {({ rows, readerCount, ...coverage }) => {
        const doubt = doubtAbout(coverage);
        return (
          <>
            {doubt && <p class="banner warn">{doubt}</p>}
            <div class="card">
              {rows.length === 0 ? (
                <Empty title={doubt ? 'No reader has been found' : 'No group reads this topic'}>
                  A group shows here once it owns a partition or has committed an offset.
                </Empty>
              ) : (
                <Table
                  label="Groups"
                  rows={rows}
                  keyOf={({ groupId }) => groupId}
                  columns={[
                    {
                      label: 'Group',
                      cell: ({ groupId }) => (
                        <a class="topic-name" href={paths.group(groupId)}>
                          <Name text={groupId} />
                        </a>
                      ),
                    },
                    {
                      label: 'State',
                      cell: (row) => (
                        <span class="row topic-health">
                          <GroupState row={row} />
                          <StuckBadge count={row.stuckCount} />
                        </span>
                      ),
                    },
                    { label: 'Members', isNumber: true, isMinor: true, cell: (row) => count(row.memberCount) },
                    { label: 'Lag', isNumber: true, hint: 'Offsets, in this topic', cell: (row) => count(row.lag) },
                  ]}
                />
              )}
              {readerCount > rows.length && (
                <p class="pager muted">
                  The {count(rows.length)} with the most lag, of {count(readerCount)}
                </p>
              )}
            </div>
          </>
        );
      }}
    </Loaded>
  );
}
