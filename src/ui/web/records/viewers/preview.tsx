import type { ComponentChild, VNode } from 'preact';
import { visible } from '../../format';
import type { Content } from './content';
import { textPiece, toHex } from './encodings';
import { jsonTokens, mayBeginJson } from './json-lines';

const PREVIEW_CHARACTERS = 200;
const PREVIEW_BYTES = 48;

/** One line of it. Words in italics are the console's, so that null isn't taken for the text "null". */
export function Preview({ content, isCut = false }: { readonly content: Content; readonly isCut?: boolean }): VNode {
  if (content.kind === 'null' || content.kind === 'empty') return <i class="muted">{content.kind}</i>;
  if (content.kind === 'binary') {
    return (
      <span class="mono">
        <i class="muted">hex</i> {toHex(content.bytes.subarray(0, PREVIEW_BYTES))}
        {(isCut || content.bytes.length > PREVIEW_BYTES) && '…'}
      </span>
    );
  }
  const start = textPiece(content.text, 0, PREVIEW_CHARACTERS);
  const isJson = content.kind === 'json' || (isCut && mayBeginJson(start));
  return (
    <bdi class={isJson ? 'mono muted' : 'mono'}>
      {isJson ? withColouredValues(start) : visible(start)}
      {(isCut || start !== content.text) && '…'}
    </bdi>
  );
}

/** What lies between the values is one text node, as a busy tail draws hundreds of these lines a second. */
function withColouredValues(json: string): ComponentChild[] {
  const parts: ComponentChild[] = [];
  let between = '';
  for (const { kind, text } of jsonTokens(json)) {
    if (kind === 'mark' || kind === 'name') {
      between += text === ',' || text === ':' ? `${text} ` : text;
    } else {
      parts.push(visible(between), <span class={`json-${kind}`}>{visible(text)}</span>);
      between = '';
    }
  }
  return [...parts, visible(between)];
}
