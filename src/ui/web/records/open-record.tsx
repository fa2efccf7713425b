import type { VNode } from 'preact';
import type { RecordRow } from '../../api/records';
import { visible } from '../format';
import { Loading } from '../parts/states';
import { paths } from '../paths';
import { useAnswer } from '../use-answer';
import { RecordActions, RecordParts, StateBadge } from './record-parts';
import { useShownTopic } from './shown-topic';

/** A row of a list, opened in place. What the list already holds is shown without waiting. */
export function OpenRecord({ row }: { readonly row: RecordRow }): VNode {
  const { topic } = useShownTopic();
  const { partition, offset } = row;
  const { answer, failure, reload } = useAnswer('readRecord', { topic, partition, offset });
  if (row.isCut && !answer && !failure) return <Loading />;
  const record = row.isCut ? (answer?.record ?? row) : row;
  return (
    <div class="stack open-record">
      {row.isCut && record === row && (
        <p class="banner warn" role="alert">
          <strong>This is only the start of the record.</strong>{' '}
          {failure ? visible(failure.message) : 'It has been deleted since.'}{' '}
          {failure && <button onClick={reload}>Try again</button>}
        </p>
      )}
      <RecordParts record={record} />
      <div class="row">
        <RecordActions record={record} originTopic={answer?.originTopic ?? null} />
        <a class="button" href={paths.record(topic, partition, offset)}>
          Open its page
        </a>
        {answer && <StateBadge state={answer.state} />}
      </div>
    </div>
  );
}
