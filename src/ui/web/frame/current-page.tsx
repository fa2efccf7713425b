import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { useEffect, useErrorBoundary, useRef } from 'preact/hooks';
import { asFailure } from '../calls';
import { GroupListPage } from '../groups/group-list-page';
import { GroupPage } from '../groups/group-page';
import { BrokerPage } from '../overview/broker-page';
import { OverviewPage } from '../overview/overview-page';
import { Page } from '../parts/page';
import { Empty, Failed } from '../parts/states';
import { paths, type TopicTab } from '../paths';
import { RecordPage } from '../records/record-page';
import { TopicListPage } from '../topics/topic-list-page';
import { TopicPage } from '../topics/topic-page';

const TOPIC = String.raw`^/topics/([\w.-]+)`;

/** The keys keep one topic's or group's figures off the page of the next. */
function pageAt(path: string, groupId: string | undefined): VNode {
  if (path === '/') return <OverviewPage />;
  if (path === '/topics') return <TopicListPage />;
  if (path === '/groups') return <GroupListPage />;
  if (path === '/group' && groupId !== undefined) return <GroupPage key={groupId} groupId={groupId} />;
  const [, brokerId] = /^\/brokers\/(\d{1,10})$/.exec(path) ?? [];
  if (brokerId !== undefined) return <BrokerPage key={brokerId} id={Number(brokerId)} />;
  const [, topic, tab = 'records'] = new RegExp(`${TOPIC}(?:/(records|partitions|groups|settings))?$`).exec(path) ?? [];
  if (topic !== undefined) return <TopicPage key={topic} topic={topic} tab={tab as TopicTab} />;
  const [, itsTopic, partition, offset] = new RegExp(String.raw`${TOPIC}/records/(\d+)/(\d+)$`).exec(path) ?? [];
  if (itsTopic !== undefined) {
    return <RecordPage key={path} topic={itsTopic} partition={Number(partition)} offset={Number(offset)} />;
  }
  return (
    <Page title="No such page">
      <Empty title="Nothing has this address">
        Go to the <a href={paths.overview()}>overview</a>.
      </Empty>
    </Page>
  );
}

export function CurrentPage(): VNode {
  const { path, query } = useLocation();
  const [error, forgetError] = useErrorBoundary() as [unknown, () => void];
  useEffect(forgetError, [path]);
  useFocusAfterMove(`${path} ${query.id ?? ''}`);
  if (error) return <Failed failure={asFailure(error)} retry={forgetError} />;
  return pageAt(path, query.id);
}

/** A page takes the focus when a link led to it. Back and Forward can also take away what had it. */
function useFocusAfterMove(place: string): void {
  const last = useRef(place);
  useEffect(() => {
    if (last.current !== place && document.activeElement === document.body) {
      document.getElementById('main')?.focus({ preventScroll: true });
    }
    last.current = place;
  }, [place]);
}
