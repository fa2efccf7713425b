import type { ComponentChildren, VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { bytes as sizeOf, visible } from '../../format';
import { Badge } from '../../parts/badge';
import type { ByteArray, Content } from './content';
import { BYTES_PER_HEX_LINE, hexLines, textPiece, toHex } from './encodings';
import { JsonView, type FieldSearch } from './json-view';
import { Pieces } from './pieces';
import { copy, download } from './take-away';
import './viewers.css';

const CHARACTERS_PER_PIECE = 20_000;
const BYTES_PER_PIECE = 256 * BYTES_PER_HEX_LINE;

type View = 'JSON' | 'Text' | 'Hex';

/** The first view is the one that opens. */
const KINDS = {
  json: { views: ['JSON', 'Text', 'Hex'], extension: 'json' },
  text: { views: ['Text', 'Hex'], extension: 'txt' },
  binary: { views: ['Hex', 'Text'], extension: 'bin' },
} as const;

interface ViewerProps {
  readonly label: string;
  readonly content: Content;
  /** Of a download, without its extension. */
  readonly fileName: string;
  /** If the content is only the start. */
  readonly whole?: { readonly sizeBytes: number; readonly url: string | undefined } | undefined;
  readonly fieldSearch?: FieldSearch;
  readonly actions?: ComponentChildren;
}

/** A key, a value or a header's value. */
export function Viewer({ label, content, fileName, whole, fieldSearch, actions }: ViewerProps): VNode {
  const [chosenView, setView] = useState<View>();
  const text = useMemo(() => textOf(content), [content]);
  if (content.kind === 'null' || content.kind === 'empty') {
    const absence = content.kind === 'null' ? 'null' : 'empty (0 bytes)';
    return (
      <div class="viewer viewer-head" role="group" aria-label={label}>
        <strong>{label}</strong>
        <i class="muted">{whole ? `${sizeOf(whole.sizeBytes)}, not loaded` : absence}</i>
      </div>
    );
  }
  const { views } = KINDS[content.kind];
  const { extension } = KINDS['schemaId' in content ? 'binary' : content.kind];
  const view = chosenView ?? views[0];
  const sizeBytes = whole?.sizeBytes ?? content.bytes.length;
  const copyView = (): Promise<void> => copy(view === 'Hex' ? toHex(content.bytes) : text, label.toLowerCase());
  return (
    <div class="viewer" role="group" aria-label={label}>
      <div class="viewer-head">
        <strong>{label}</strong>
        <span class="muted" title={`${sizeBytes} bytes`}>
          {sizeOf(sizeBytes)}
        </span>
        {whole && <Badge tone="warn">only the first {sizeOf(content.bytes.length)}</Badge>}
        {'schemaId' in content && <Badge tone="plain">schema {content.schemaId}</Badge>}
        {content.text === null && <Badge tone="plain">not UTF-8</Badge>}
        <span class="joined">
          {views.map((each) => (
            <button key={each} type="button" aria-pressed={each === view} onClick={() => setView(each)}>
              {each}
            </button>
          ))}
        </span>
        <span class="viewer-actions">
          {actions}
          {whole === undefined && (
            <>
              <button type="button" class="quiet" onClick={() => void copyView()}>
                Copy
              </button>
              <button type="button" class="quiet" onClick={() => download(content.bytes, `${fileName}.${extension}`)}>
                Download
              </button>
            </>
          )}
          {whole?.url !== undefined && (
            <a href={whole.url} download={`${fileName}.${extension}`}>
              Download all of it
            </a>
          )}
        </span>
      </div>
      {view === 'JSON' && <JsonView label={label} text={text} fieldSearch={fieldSearch} />}
      {view === 'Text' && <TextView label={label} text={text} />}
      {view === 'Hex' && <HexView label={label} bytes={content.bytes} />}
    </div>
  );
}

function textOf(content: Content): string {
  if (content.kind === 'null' || content.kind === 'empty') return '';
  return content.text ?? new TextDecoder().decode(content.bytes);
}

function TextView({ label, text }: { readonly label: string; readonly text: string }): VNode {
  const [start, setStart] = useState(0);
  return (
    <>
      <pre key={start} class="viewer-text" tabIndex={0} role="group" aria-label={`${label} as text`}>
        {visible(textPiece(text, start, start + CHARACTERS_PER_PIECE))}
      </pre>
      <Pieces
        unit="Characters"
        start={start}
        perPiece={CHARACTERS_PER_PIECE}
        totalCount={text.length}
        setStart={setStart}
      />
    </>
  );
}

function HexView({ label, bytes }: { readonly label: string; readonly bytes: ByteArray }): VNode {
  const [start, setStart] = useState(0);
  return (
    <>
      <pre key={start} class="viewer-text hex" tabIndex={0} role="group" aria-label={`${label} as hex`}>
        {hexLines(bytes, start, start + BYTES_PER_PIECE).map(({ position, hex, ascii }) => (
          <div key={position}>
            <span class="muted">{position}</span>
            {`  ${hex}  `}
            <span class="json-string">{ascii}</span>
          </div>
        ))}
      </pre>
      <Pieces unit="Bytes" start={start} perPiece={BYTES_PER_PIECE} totalCount={bytes.length} setStart={setStart} />
    </>
  );
}
