import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Direction, PageAsk, RecordPage } from '../../api/records';
import { countOf, localTime } from '../format';
import { Empty, Loaded } from '../parts/states';
import { useAnswer } from '../use-answer';
import { useParameters } from '../use-parameters';
import { RecordTable } from './record-table';
import { UnreadPartitions } from './unread-partitions';
import { NO_CURSOR, type View } from './view';

/** A cursor grows with the partitions, and servers refuse very long URLs. */
const MAX_CURSOR_IN_URL_CHARACTERS = 4000;

type Turn = Pick<PageAsk, 'start' | 'toward'>;

function firstTurn({ start, toward }: View): Turn {
  if (start === undefined) return { toward, start: { at: toward === 'older' ? 'newest' : 'oldest' } };
  const { by, value } = start;
  return { toward, start: by === 'offset' ? { at: by, offset: value } : { at: by, timeMs: value } };
}

/** The page that is asked for, and how to ask for another. */
function useTurn(view: View): [Turn, (toward: Direction, cursor: string) => void] {
  const { values, set } = useParameters();
  const [unlisted, setUnlisted] = useState<Turn & { readonly place: string }>();
  const place = JSON.stringify([view, values.older, values.newer]);
  useEffect(() => setUnlisted(undefined), [place]);
  const turnTo = (toward: Direction, cursor: string): void => {
    const fitsUrl = cursor.length <= MAX_CURSOR_IN_URL_CHARACTERS;
    setUnlisted(fitsUrl ? undefined : { place, toward, start: { at: 'cursor', cursor } });
    if (fitsUrl) set({ ...NO_CURSOR, [toward]: cursor }, true);
  };
  if (unlisted?.place === place) return [unlisted, turnTo];
  const cursor = values.older ?? values.newer;
  if (cursor === undefined) return [firstTurn(view), turnTo];
  return [{ toward: values.older === undefined ? 'newer' : 'older', start: { at: 'cursor', cursor } }, turnTo];
}

export function PagedList({ view, reloadCount }: { readonly view: View; readonly reloadCount: number }): VNode {
  const [{ start, toward }, turnTo] = useTurn(view);
  const asked = useAnswer('readRecords', { ...view.scope, start, toward });
  const card = useRef<HTMLDivElement>(null);
  const reloadCountAtFirst = useRef(reloadCount);
  useEffect(() => {
    if (reloadCount !== reloadCountAtFirst.current) asked.reload();
  }, [reloadCount]);

  const turnButton = (page: RecordPage, direction: Direction): VNode => (
    <button
      key={direction}
      disabled={!(direction === 'older' ? page.hasOlder : page.hasNewer)}
      onClick={() => {
        turnTo(direction, direction === 'older' ? page.olderCursor : page.newerCursor);
        if ((card.current?.getBoundingClientRect().top ?? 0) < 0) scrollTo(0, 0);
      }}
    >
      {direction === 'older' ? 'Older' : 'Newer'}
    </button>
  );
  return (
    <Loaded asked={asked}>
      {(page) => (
        <>
          <UnreadPartitions unread={page.unread} />
          {page.heldBackOffsets > 0 && (
            <p class="banner info">
              An open transaction holds back {countOf(page.heldBackOffsets, 'offset')}. Tick Uncommitted to see their
              records.
            </p>
          )}
          <div ref={card} class="card">
            {page.rows.length > 0 ? (
              <RecordTable rows={view.toward === 'older' ? page.rows : page.rows.toReversed()} />
            ) : (
              <NoRecords page={page} view={view} />
            )}
            <div class="pager records-pager">
              <span class="muted">
                {countOf(page.rows.length, 'record')}
                <span class="minor"> here, {countOf(page.totalOffsets, 'offset')} in all</span>
              </span>
              <button onClick={asked.reload}>Refresh</button>
              {turnButton(page, view.toward === 'older' ? 'newer' : 'older')}
              {turnButton(page, view.toward)}
            </div>
          </div>
        </>
      )}
    </Loaded>
  );
}

function NoRecords({ page, view }: { readonly page: RecordPage; readonly view: View }): VNode {
  const { start, toward } = view;
  if (page.unread.length > 0) return <Empty title="No records could be read here" />;
  if (page.totalOffsets === 0) {
    return <Empty title="No records yet">Produce one, or start the live tail to see them arrive.</Empty>;
  }
  const others = (page.hasOlder || page.hasNewer) && 'Try the older or the newer ones.';
  if (start === undefined) return <Empty title="No records here">{others}</Empty>;
  const position = start.by === 'offset' ? `offset ${start.value}` : localTime(start.value);
  return <Empty title={`No records at or ${toward === 'older' ? 'before' : 'after'} ${position}`}>{others}</Empty>;
}
