import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { visible } from '../format';

const NOTICE = 'notice';
const SHOWN_MS = 6000;

/** Says that a change was made. It outlasts the dialog, and a move to another page. */
export function announce(text: string): void {
  dispatchEvent(new CustomEvent(NOTICE, { detail: text }));
}

export function Notices(): VNode {
  const [text, setText] = useState<string>();
  useEffect(() => {
    let timer: number | undefined;
    const show = (event: Event): void => {
      setText((event as CustomEvent<string>).detail);
      clearTimeout(timer);
      timer = setTimeout(() => setText(undefined), SHOWN_MS);
    };
    addEventListener(NOTICE, show);
    return () => removeEventListener(NOTICE, show);
  }, []);
  return (
    <div class="notices" role="status">
      {text !== undefined && <p>{visible(text)}</p>}
    </div>
  );
}
