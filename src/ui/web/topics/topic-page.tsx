import type { VNode } from 'preact';
import { Page } from '../parts/page';
import { paths, type TopicTab } from '../paths';
import { RecordsTab } from '../records/records-tab';

export function TopicPage({ topic, tab }: { readonly topic: string; readonly tab: TopicTab }): VNode {
  return (
    <Page title={topic} trail={[{ label: 'Topics', href: paths.topics() }]}>
      {tab === 'records' && <RecordsTab topic={topic} partitionCount={1} />}
    </Page>
  );
}
