import type { VNode } from 'preact';
import type { RecordLookup, RecordPlace } from '../../api/records';
import { duration, localTime } from '../format';
import { Page } from '../parts/page';
import { Empty, Loaded } from '../parts/states';
import { paths } from '../paths';
import { useAnswer } from '../use-answer';
import { RecordActions, RecordParts, StateBadge } from './record-parts';
import './records.css';
import { ShownTopicContext } from './shown-topic';

export function RecordPage({ topic, partition, offset }: RecordPlace): VNode {
  const asked = useAnswer('readRecord', { topic, partition, offset });
  const { answer } = asked;
  const neighbour = (label: string, itsOffset: number | null): VNode =>
    itsOffset === null ? (
      <button disabled>{label}</button>
    ) : (
      <a class="button" href={paths.record(topic, partition, itsOffset)}>
        {label}
      </a>
    );
  return (
    <ShownTopicContext.Provider value={{ topic, partitionCount: undefined, onWritten: asked.reload }}>
      <Page
        title={`Partition ${partition}, offset ${offset}`}
        trail={[
          { label: 'Topics', href: paths.topics() },
          { label: topic, href: paths.topic(topic) },
        ]}
        badges={answer && <StateBadge state={answer.state} />}
        actions={answer?.record && <RecordActions record={answer.record} originTopic={answer.originTopic} />}
      >
        <Loaded asked={asked}>
          {(lookup) => (
            <div class="card lone-record">
              <div class="card-head">
                <p>{lookup.record && <Timestamp timeMs={lookup.record.timestampMs} />}</p>
                <div class="row">
                  {neighbour('Previous record', lookup.previousOffset)}
                  {neighbour('Next record', lookup.nextOffset)}
                  <a class="button" href={paths.topic(topic, 'records', { partition, offset })}>
                    List from here
                  </a>
                </div>
              </div>
              <div class="card-body">
                {lookup.record ? (
                  <RecordParts record={lookup.record} />
                ) : (
                  <Empty title="No record has this offset">{absenceInWords(lookup)}</Empty>
                )}
              </div>
            </div>
          )}
        </Loaded>
      </Page>
    </ShownTopicContext.Provider>
  );
}

function Timestamp({ timeMs }: { readonly timeMs: number | null }): VNode {
  if (timeMs === null) return <i class="muted">No timestamp</i>;
  const ageMs = Date.now() - timeMs;
  return (
    <>
      <strong>{localTime(timeMs)}</strong>{' '}
      <span class="muted">
        · {duration(Math.abs(ageMs))} {ageMs < 0 ? 'from now' : 'ago'} · timestamp {timeMs}
      </span>
    </>
  );
}

function absenceInWords({ state, startOffset, endOffset }: RecordLookup): string {
  if (state === 'deleted') return `It has been deleted. The partition now starts at offset ${startOffset}.`;
  if (state === 'unwritten') return `It hasn't been written yet. The next record will get offset ${endOffset}.`;
  return "It was compacted away, or the offset is that of a transaction's marker.";
}
