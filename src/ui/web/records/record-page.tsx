import type { VNode } from 'preact';
import { Page } from '../parts/page';

export function RecordPage(props: {
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
}): VNode {
  return <Page title={props.topic}>{null}</Page>;
}
