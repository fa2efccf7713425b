import type { VNode } from 'preact';
import { Page } from '../parts/page';

export function GroupPage({ groupId }: { readonly groupId: string }): VNode {
  return <Page title={groupId}>{null}</Page>;
}
