import type { VNode } from 'preact';
import { Page } from '../parts/page';

export function GroupListPage(): VNode {
  return <Page title={'Groups'}>{null}</Page>;
}
