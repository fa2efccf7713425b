import type { VNode } from 'preact';
import { Page } from '../parts/page';

export function BrokerPage({ id }: { readonly id: number }): VNode {
  return <Page title={`Broker ${id}`}>{null}</Page>;
}
