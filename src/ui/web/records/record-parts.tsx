import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import {
  MAX_HEADERS_TO_PRODUCE,
  recordBytesUrl,
  type Bytes,
  type Condition,
  type RecordLookup,
  type RecordRow,
} from '../../api/records';
import { count, visible } from '../format';
import { Badge } from '../parts/badge';
import { ChangeButton } from '../parts/dialog';
import { Name } from '../parts/name';
import { paths } from '../paths';
import { ProduceDialog } from './changes/produce-dialog';
import { ResendDialog } from './changes/resend-dialog';
import { contentIn } from './rows';
import { bytesEqual, fieldEquals, parametersOf } from './search/conditions';
import { useShownTopic } from './shown-topic';
import { textPiece } from './viewers/encodings';
import { Pieces } from './viewers/pieces';
import { Preview } from './viewers/preview';
import { Viewer } from './viewers/viewer';

const HEADERS_PER_PIECE = 25;
const MAX_HEADER_NAME_CHARACTERS = 200;

function searchPath(topic: string, condition: Condition | undefined): string | undefined {
  return condition && paths.topic(topic, 'records', parametersOf([condition]));
}

/** The value, the key and the headers. */
export function RecordParts({ record }: { readonly record: RecordRow }): VNode {
  const { topic } = useShownTopic();
  const { partition, offset } = record;
  const key = useMemo(() => contentIn(record.key), [record]);
  const value = useMemo(() => contentIn(record.value), [record]);
  const fileName = `${topic}-${partition}-${offset}`;
  const wholeOf = (part: 'key' | 'value'): { sizeBytes: number; url: string } | undefined =>
    record[part]?.isCut
      ? { sizeBytes: record[part].sizeBytes, url: recordBytesUrl({ topic, partition, offset }, part) }
      : undefined;
  const sameKey = record.key?.isCut ? undefined : searchPath(topic, bytesEqual({ on: 'key' }, key));
  return (
    <div class="record-parts">
      <Viewer
        label="Value"
        content={value}
        fileName={`${fileName}-value`}
        whole={wholeOf('value')}
        fieldSearch={(steps, text) => searchPath(topic, fieldEquals(steps, text))}
      />
      <div class="stack">
        <Viewer
          label="Key"
          content={key}
          fileName={`${fileName}-key`}
          whole={wholeOf('key')}
          actions={sameKey !== undefined && <FindLink href={sameKey} what="key" />}
        />
        <Headers record={record} fileName={`${fileName}-header`} />
      </div>
    </div>
  );
}

function FindLink({ href, what }: { readonly href: string; readonly what: string }): VNode {
  return (
    <a href={href} aria-label={`Find records with this ${what}`}>
      Find
    </a>
  );
}

function Headers({ record, fileName }: { readonly record: RecordRow; readonly fileName: string }): VNode {
  const { headers, headerCount } = record;
  const [start, setStart] = useState(0);
  return (
    <div class="viewer" role="group" aria-label="Headers">
      <div class="viewer-head">
        <strong>Headers</strong>
        {headerCount === 0 ? <i class="muted">none</i> : <span class="muted">{count(headerCount)}</span>}
        {headers.length < headerCount && <Badge tone="warn">only the first {count(headers.length)}</Badge>}
      </div>
      {headers.length > 0 && (
        <div class="headers">
          {headers.slice(start, start + HEADERS_PER_PIECE).map(({ key, value }, index) => (
            <Header key={start + index} name={key} bytes={value} fileName={`${fileName}-${start + index + 1}`} />
          ))}
        </div>
      )}
      <Pieces
        unit="Headers"
        start={start}
        perPiece={HEADERS_PER_PIECE}
        totalCount={headers.length}
        setStart={setStart}
      />
    </div>
  );
}

interface HeaderProps {
  readonly name: string;
  readonly bytes: Bytes | null;
  readonly fileName: string;
}

function Header({ name, bytes, fileName }: HeaderProps): VNode {
  const { topic } = useShownTopic();
  const [isOpen, setOpen] = useState(false);
  const content = useMemo(() => contentIn(bytes), [bytes]);
  const same = bytes?.isCut ? undefined : searchPath(topic, bytesEqual({ on: 'header', name }, content));
  const shownName = textPiece(name, 0, MAX_HEADER_NAME_CHARACTERS);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <span class="mono json-name">
          <Name text={shownName === name ? name : `${shownName}…`} />
        </span>
        <span class="mono header-preview">
          <Preview content={content} isCut={bytes?.isCut} />
        </span>
      </summary>
      {isOpen && (
        <Viewer
          label="Header"
          content={content}
          fileName={fileName}
          whole={bytes?.isCut ? { sizeBytes: bytes.sizeBytes, url: undefined } : undefined}
          actions={same !== undefined && <FindLink href={same} what={visible(shownName)} />}
        />
      )}
    </details>
  );
}

interface RecordActionsProps {
  readonly record: RecordRow;
  readonly originTopic: string | null;
}

export function RecordActions({ record, originTopic }: RecordActionsProps): VNode {
  const isTooLarge = record.isCut || record.headerCount > MAX_HEADERS_TO_PRODUCE;
  return (
    <>
      <ChangeButton
        label="Resend"
        dialog={(close) => <ResendDialog record={record} originTopic={originTopic} onClose={close} />}
      />
      <ChangeButton
        label="Edit and send"
        obstacle={isTooLarge ? 'This record is too large to edit here' : undefined}
        dialog={(close) => <ProduceDialog model={record} onClose={close} />}
      />
    </>
  );
}

export function StateBadge({ state }: { readonly state: RecordLookup['state'] }): VNode | null {
  if (state === 'aborted') return <Badge tone="bad">Its transaction was aborted</Badge>;
  return state === 'unsettled' ? <Badge tone="warn">In or behind an open transaction</Badge> : null;
}
