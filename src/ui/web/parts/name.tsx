import type { VNode } from 'preact';
import { visible } from '../format';

/** Text that a user of the cluster chose, such as a group's or a client's id. */
export function Name({ text }: { readonly text: string }): VNode {
  return text === '' ? <i class="muted">empty</i> : <bdi class="name">{visible(text)}</bdi>;
}
