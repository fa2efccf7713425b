import type { VNode } from 'preact';
import { Page } from '../parts/page';

export function OverviewPage(): VNode {
  return <Page title={'Overview'}>{null}</Page>;
}
