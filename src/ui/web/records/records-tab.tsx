import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { useParameters } from '../use-parameters';
import { LiveTail } from './live-tail';
import { PagedList } from './paged-list';
import './records.css';
import { SearchForm } from './search/search-form';
import { SearchHits } from './search/search-hits';
import { ShownTopicContext } from './shown-topic';
import { Toolbar } from './toolbar';
import { viewIn } from './view';

export function RecordsTab({
  topic,
  partitionCount,
}: {
  readonly topic: string;
  readonly partitionCount: number;
}): VNode {
  const view = viewIn(topic, useParameters().values);
  const [writeCount, setWriteCount] = useState(0);
  const [repeatCount, setRepeatCount] = useState(0);
  const onWritten = (): void => setWriteCount((count) => count + 1);
  // A tail or a search belongs to one view, and another view begins its own.
  const key = JSON.stringify([view, repeatCount]);
  return (
    <ShownTopicContext.Provider value={{ topic, partitionCount, onWritten }}>
      <div class="stack records-tab">
        <Toolbar view={view} partitionCount={partitionCount} />
        <SearchForm filter={view.filter} isLive={view.isLive} onRepeat={() => setRepeatCount(repeatCount + 1)} />
        {view.isLive ? (
          <LiveTail key={key} view={view} />
        ) : view.filter.length > 0 ? (
          <SearchHits key={key} view={view} />
        ) : (
          <PagedList view={view} reloadCount={writeCount + repeatCount} />
        )}
      </div>
    </ShownTopicContext.Provider>
  );
}
