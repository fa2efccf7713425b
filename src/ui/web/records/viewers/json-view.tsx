import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { count, visible } from '../../format';
import { moveFocusByArrow } from './arrow-keys';
import { textPiece } from './encodings';
import { linesBetween, plainValue, stepsTo, type JsonLine, type JsonToken } from './json-lines';
import { Pieces } from './pieces';

const LINES_PER_PIECE = 400;
const MAX_TOKEN_CHARACTERS = 1000;
const MAX_INDENTS = 32;

/** The address of a search for this value in this field, if there can be one. */
export type FieldSearch = (steps: readonly (string | number)[], value: string) => string | undefined;

function Token({ token: { kind, text } }: { readonly token: JsonToken }): VNode {
  const shown = textPiece(text, 0, MAX_TOKEN_CHARACTERS);
  return (
    <span class={`json-${kind}`}>
      {visible(shown)}
      {text === ':' && ' '}
      {shown !== text && <i class="muted">… {count(text.length - shown.length)} more characters under Text</i>}
    </span>
  );
}

interface JsonViewProps {
  readonly label: string;
  readonly text: string;
  readonly fieldSearch: FieldSearch | undefined;
}

export function JsonView({ label, text, fieldSearch }: JsonViewProps): VNode {
  const [start, setStart] = useState(0);
  const { lines, totalCount } = useMemo(() => linesBetween(text, start, start + LINES_PER_PIECE), [text, start]);
  const searchOf = ({ field, depth }: JsonLine): string | undefined =>
    field && depth <= MAX_INDENTS ? fieldSearch?.(stepsTo(field.place), plainValue(field.value)) : undefined;
  const searches = lines.map(searchOf);
  // One stop for the Tab key, and the arrows for the rest.
  const firstSearch = searches.findIndex((href) => href !== undefined);
  return (
    <>
      <pre
        key={start}
        class="viewer-text"
        tabIndex={0}
        role="group"
        aria-label={`${label} as JSON`}
        onKeyDown={(event) => moveFocusByArrow(event, '.find-link')}
      >
        {lines.map(({ depth, tokens, field }, index) => (
          <div key={index} class="json-line">
            {'  '.repeat(Math.min(depth, MAX_INDENTS))}
            {tokens.map((token, position) => (
              <Token key={position} token={token} />
            ))}
            {field && searches[index] !== undefined && (
              <a
                class="find-link"
                href={searches[index]}
                tabIndex={index === firstSearch ? 0 : -1}
                aria-label={`Find records with this ${visible(stepsTo(field.place).join('.'))}`}
              />
            )}
          </div>
        ))}
      </pre>
      <Pieces unit="Lines" start={start} perPiece={LINES_PER_PIECE} totalCount={totalCount} setStart={setStart} />
    </>
  );
}
