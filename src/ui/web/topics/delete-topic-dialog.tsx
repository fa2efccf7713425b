import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import type { TopicReaders } from '../../api/groups';
import type { SeenTopic, TopicDetails } from '../../api/topics';
import { call } from '../calls';
import { bytes, count, countOf, short, visible } from '../format';
import { FormDialog } from '../parts/dialog';
import { Name } from '../parts/name';
import { announce } from '../parts/notices';
import { paths } from '../paths';
import { REFRESH_MS, useAnswer } from '../use-answer';
import { doubtAbout } from './groups-tab';

const MAX_READERS_NAMED = 8;

interface DeleteTopicDialogProps {
  readonly seen: SeenTopic;
  readonly details: TopicDetails;
  readonly onClose: () => void;
}

export function DeleteTopicDialog({ seen, details, onClose }: DeleteTopicDialogProps): VNode {
  const { route } = useLocation();
  const { topic } = seen;
  const { partitionCount, sizeBytes, offsetsPerSecond } = details;
  const { answer, failure } = useAnswer('listTopicReaders', { topic }, REFRESH_MS);
  const remove = async (): Promise<void> => {
    await call('deleteTopic', seen);
    announce(`Deleted ${topic}.`);
    route(paths.topics(), true);
  };
  return (
    <FormDialog
      title={`Delete ${topic}`}
      submitLabel="Delete"
      isDestructive
      confirmText={topic}
      onSubmit={remove}
      onClose={onClose}
    >
      <p>
        This deletes {countOf(partitionCount, 'partition')}
        {sizeBytes !== null && ` with ${bytes(sizeBytes)} of records`}, and can't be undone.
      </p>
      {offsetsPerSecond !== null && offsetsPerSecond > 0 && (
        <p class="banner warn">It is being written to, at {short(offsetsPerSecond)} offsets a second.</p>
      )}
      {answer && <Readers readers={answer} />}
      {!answer && failure && <p class="banner warn">Which groups read it isn't known. {visible(failure.message)}</p>}
      {!answer && !failure && <p class="muted">Looking for groups that read it…</p>}
    </FormDialog>
  );
}

function Readers({ readers }: { readonly readers: TopicReaders }): VNode {
  const { readerCount } = readers;
  const doubt = doubtAbout(readers);
  if (readerCount === 0 && doubt === undefined) return <p class="muted">No group reads it.</p>;
  const named = readers.rows.toSorted((one, other) => (other.memberCount ?? 0) - (one.memberCount ?? 0));
  return (
    <div class="banner warn">
      {readerCount > 0 && (
        <>
          <strong>{countOf(readerCount, 'group reads', 'groups read')} it:</strong>
          <ul class="sentences">
            {named.slice(0, MAX_READERS_NAMED).map(({ groupId, memberCount }) => (
              <li key={groupId}>
                <Name text={groupId} />
                {memberCount !== null && ` (${countOf(memberCount, 'member')})`}
              </li>
            ))}
            {readerCount > MAX_READERS_NAMED && <li>{count(readerCount - MAX_READERS_NAMED)} more</li>}
          </ul>
        </>
      )}
      {doubt}
    </div>
  );
}
