import type { VNode } from 'preact';
import type { Unread } from '../../api/records';
import { count, visible } from '../format';

const MAX_NAMED = 12;

export function UnreadPartitions({ unread }: { readonly unread: readonly Unread[] }): VNode {
  return (
    <>
      {unread.map(({ partitions, reason }) => (
        <p key={reason} class="banner warn" role="status">
          <strong>
            {partitions.length === 1 ? 'Partition' : 'Partitions'} {partitions.slice(0, MAX_NAMED).join(', ')}
            {partitions.length > MAX_NAMED && ` and ${count(partitions.length - MAX_NAMED)} more`} couldn't be read.
          </strong>{' '}
          {visible(reason)}
        </p>
      ))}
    </>
  );
}
