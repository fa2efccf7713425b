import type { VNode } from 'preact';
import { Empty } from '../parts/states';

export function RecordsTab({ topic }: { readonly topic: string; readonly partitionCount: number }): VNode {
  return <Empty title={topic} />;
}
