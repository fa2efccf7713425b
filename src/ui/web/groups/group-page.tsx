import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { PARTITION_COLUMNS, type GroupDetails } from '../../api/groups';
import { call } from '../calls';
import { count, countOf, duration, short, UNKNOWN, visible } from '../format';
import { Card, Figures, type Figure } from '../parts/card';
import { Chart } from '../parts/chart';
import { ChangeButton, FormDialog } from '../parts/dialog';
import { Name } from '../parts/name';
import { announce } from '../parts/notices';
import { Page } from '../parts/page';
import { Loaded } from '../parts/states';
import { paths } from '../paths';
import { REFRESH_MS, useAnswer } from '../use-answer';
import { useList, useParameters } from '../use-parameters';
import { GroupKind, GroupState, StuckBadge } from './group-badges';
import { MembersCard } from './members-card';
import { PartitionsCard } from './partitions-card';
import { ResetDialog } from './reset-dialog';
import './groups.css';

export function GroupPage({ groupId }: { readonly groupId: string }): VNode {
  const list = useList(PARTITION_COLUMNS);
  const { values, set } = useParameters();
  const memberPage = /^[1-9]\d{0,8}$/.test(values.members ?? '') ? Number(values.members) : 1;
  const asked = useAnswer('describeGroup', { ...list.ask, groupId, memberPage }, REFRESH_MS);
  const isGone = asked.failure?.code === 'NOT_FOUND';
  const shown = isGone ? undefined : asked.answer;
  return (
    <Page
      title={groupId}
      trail={[{ label: 'Groups', href: paths.groups() }]}
      badges={
        shown && (
          <>
            <GroupState row={shown} />
            <GroupKind row={shown} />
            <StuckBadge count={shown.stuckCount} />
          </>
        )
      }
      actions={shown && <Actions group={shown} reload={asked.reload} />}
    >
      <Loaded asked={{ ...asked, answer: shown }}>
        {(group) => (
          <>
            {group.problem !== null && (
              <p class="banner warn" role="status">
                <strong>Some figures are old or missing.</strong> {visible(group.problem)}
              </p>
            )}
            {(group.type === 'share' || group.type === 'streams') && (
              <p class="banner info">
                The console can't show the members of a {group.type} group
                {group.type === 'share' && ', nor its lag'}.
              </p>
            )}
            <Figures figures={figuresOf(group)} />
            {group.timeline.lines.length > 0 && (
              <Card title="Lag over time" note={chartNote(group)}>
                <Chart label="Lag of each partition, in offsets" timeline={group.timeline} format={short} />
              </Card>
            )}
            {group.stuckCount !== null && <PartitionsCard group={group} list={list} />}
            {group.memberCount !== null && (
              <MembersCard group={group} setPage={(page) => set({ members: page === 1 ? undefined : page }, true)} />
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function figuresOf(group: GroupDetails): Figure[] {
  const { lag, stuckCount, commitRate, writeRate, assignor, coordinatorId, topicCount } = group;
  const perSecond = (rate: number | null): string => (rate === null ? UNKNOWN : `${short(rate)}/s`);
  return [
    { label: 'Lag', value: count(lag), note: topicCount ? `offsets, in ${countOf(topicCount, 'topic')}` : 'offsets' },
    {
      label: 'Stuck partitions',
      value: count(stuckCount),
      tone: stuckCount ? 'bad' : undefined,
      note: `after ${duration(group.stuckAfterMs)} without a commit`,
    },
    {
      label: 'Offsets committed',
      value: perSecond(commitRate),
      note: writeRate !== null && `${perSecond(writeRate)} written`,
    },
    {
      label: 'Members',
      value: count(group.memberCount),
      note: `${group.type} protocol${assignor === null ? '' : `, ${visible(assignor)}`}`,
    },
    {
      label: 'Coordinator',
      value: coordinatorId < 0 ? UNKNOWN : <a href={paths.broker(coordinatorId)}>Broker {coordinatorId}</a>,
    },
  ];
}

function chartNote({ timeline, partitions }: GroupDetails): string {
  const { length } = timeline.lines;
  return length < partitions.matchCount ? `In offsets, for the worst ${countOf(length, 'partition')}` : 'In offsets';
}

function Actions({ group, reload }: { readonly group: GroupDetails; readonly reload: () => void }): VNode {
  const { route } = useLocation();
  const { groupId, obstacle } = group;
  const remove = async (): Promise<void> => {
    await call('deleteGroup', { groupId });
    announce(`Deleted the group ${groupId}.`);
    route(paths.groups());
  };
  return (
    <>
      <ChangeButton
        label="Reset offsets"
        obstacle={group.allTopics.length === 0 ? 'The group has no topics' : undefined}
        dialog={(close) => <ResetDialog group={group} onReset={reload} onClose={close} />}
      />
      <ChangeButton
        label="Delete group"
        look="risky"
        dialog={(close) => (
          <FormDialog
            title="Delete this group?"
            submitLabel="Delete group"
            isDestructive
            canSubmit={obstacle === null}
            onSubmit={remove}
            onClose={close}
          >
            <p>
              <Name text={groupId} /> loses its committed offsets for good. A consumer that joins it later starts where
              its <code>auto.offset.reset</code> says.
            </p>
            {obstacle !== null && <p class="banner warn">{obstacle}</p>}
          </FormDialog>
        )}
      />
    </>
  );
}
