import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { policiesIn } from '../../api/data-loss';
import { inHumanUnits } from '../../api/setting-units';
import type { SeenTopic, TopicDetails, TopicSetting } from '../../api/topics';
import { bytes, countOf, short } from '../format';
import { Badge } from '../parts/badge';
import { ChangeButton } from '../parts/dialog';
import { Page, Tabs } from '../parts/page';
import { Empty, Loaded } from '../parts/states';
import { paths, type TopicTab } from '../paths';
import { RecordsTab } from '../records/records-tab';
import { REFRESH_MS, useAnswer } from '../use-answer';
import { DeleteTopicDialog } from './delete-topic-dialog';
import { GroupsTab } from './groups-tab';
import { GrowTopicDialog } from './grow-topic-dialog';
import { PartitionsTab } from './partitions-tab';
import { SettingsTab } from './settings-tab';
import { CaveatBanners, replicaCountOf, TopicHealth } from './topic-health';
import './topics.css';

const SETTINGS_REFRESH_MS = 10_000;
const TRAIL = [{ label: 'Topics', href: paths.topics() }];
const TABS = [
  ['records', 'Records'],
  ['partitions', 'Partitions'],
  ['groups', 'Groups'],
  ['settings', 'Settings'],
] as const;

export function TopicPage({ topic, tab }: { readonly topic: string; readonly tab: TopicTab }): VNode {
  const asked = useAnswer('describeTopic', { topic }, REFRESH_MS);
  const askedSettings = useAnswer('listTopicSettings', { topic }, SETTINGS_REFRESH_MS);
  const isMissing = asked.failure?.code === 'NOT_FOUND';
  const details = isMissing ? undefined : asked.answer;

  // Changes name the topic that the page was opened on, until its reader agrees to look at a successor.
  const [seenId, setSeenId] = useState<string>();
  useEffect(() => {
    setSeenId((first) => first ?? details?.topicId);
    if (seenId !== undefined || askedSettings.failure) askedSettings.reload();
  }, [details?.topicId]);
  const seen = { topic, topicId: seenId ?? details?.topicId ?? '' };

  const badges = details && (
    <>
      {details.isInternal && <Badge tone="plain">Internal</Badge>}
      <TopicHealth row={details} outage={details.outage} />
    </>
  );
  const actions = details && <Actions {...{ seen, details }} settings={askedSettings.answer} reload={asked.reload} />;
  return (
    <Page title={topic} trail={TRAIL} badges={badges} actions={actions}>
      {isMissing ? (
        <div class="card">
          <Empty title="There is no such topic">
            It may have been deleted. <a href={paths.topics({ q: topic })}>Search the topics</a>, or wait here until it
            is created.
          </Empty>
        </div>
      ) : (
        <Loaded asked={asked}>
          {(shown) => (
            <>
              <p class="muted topic-facts">{factsOf(shown, askedSettings.answer).join(' · ')}</p>
              {shown.topicId !== seen.topicId && (
                <div class="banner warn with-action" role="alert">
                  <p>
                    <strong>This topic was deleted and created again</strong> after you opened the page. Changes are
                    refused until you go on with the new one.
                  </p>
                  <button onClick={() => setSeenId(shown.topicId)}>Go on</button>
                </div>
              )}
              <CaveatBanners outage={shown.outage} gaps={tab === 'partitions' ? shown.gaps : []} />
              <Tabs
                tabs={TABS.map(([each, label]) => ({ label, href: paths.topic(topic, each) }))}
                current={paths.topic(topic, tab)}
              />
              {tab === 'records' && (
                <RecordsTab key={shown.topicId} topic={topic} partitionCount={shown.partitionCount} />
              )}
              {tab === 'partitions' && <PartitionsTab details={shown} />}
              {tab === 'groups' && <GroupsTab topic={topic} />}
              {tab === 'settings' && <SettingsTab seen={seen} asked={askedSettings} />}
            </>
          )}
        </Loaded>
      )}
    </Page>
  );
}

type Settings = readonly TopicSetting[] | undefined;

function valueIn(settings: Settings, name: string): string | null {
  return settings?.find((each) => each.name === name)?.value ?? null;
}

function factsOf(details: TopicDetails, settings: Settings): string[] {
  const { partitionCount, sizeBytes, offsetsPerSecond } = details;
  const policies = policiesIn(valueIn(settings, 'cleanup.policy'));
  const [time, size] = ['retention.ms', 'retention.bytes'].map((name) => {
    const limit = policies.includes('delete') && inHumanUnits(name, valueIn(settings, name));
    return limit !== 'no limit' && limit;
  });
  const replicaCount = replicaCountOf(details);
  const facts = [
    countOf(partitionCount, 'partition'),
    `${replicaCount} ${replicaCount === '1' ? 'replica' : 'replicas'}`,
    sizeBytes !== null && bytes(sizeBytes),
    offsetsPerSecond !== null && `${short(offsetsPerSecond)} offsets/s`,
    policies.includes('compact') && 'compacted',
    time && `keeps ${time}`,
    size && `keeps ${size} a partition`,
  ];
  return facts.filter((fact) => typeof fact === 'string');
}

interface ActionsProps {
  readonly seen: SeenTopic;
  readonly details: TopicDetails;
  readonly settings: Settings;
  readonly reload: () => void;
}

function Actions({ seen, details, settings, reload }: ActionsProps): VNode {
  const obstacle = details.isInternal ? 'This topic belongs to the brokers' : undefined;
  const isCompacted = policiesIn(valueIn(settings, 'cleanup.policy')).includes('compact');
  return (
    <>
      <ChangeButton
        label="Add partitions"
        obstacle={obstacle}
        dialog={(close) => (
          <GrowTopicDialog
            seen={seen}
            partitionCount={details.partitionCount}
            isCompacted={isCompacted}
            onGrown={reload}
            onClose={close}
          />
        )}
      />
      <ChangeButton
        label="Delete topic"
        look="risky"
        obstacle={obstacle}
        dialog={(close) => <DeleteTopicDialog seen={seen} details={details} onClose={close} />}
      />
    </>
  );
}
