import type { FetchRequest } from '../../protocol/apis/fetch';
import { READ_COMMITTED, senderOf } from '../fetch/fetch-sender';
import type { PartitionRead } from '../fetch/partition-read';

/**
 * Adds a read that goes into a reply to its topic's traffic. The broker never looks at what it sends, so the records of a
 * read that stops short of the end are reckoned from the log's mean record size.
 */
export function countSent(read: PartitionRead, request: FetchRequest): void {
  const { leader, region } = read;
  if (leader === undefined || region === null) return;
  const { traffic, log } = leader;
  if (senderOf(request) !== undefined) {
    traffic.replicationBytesOut += region.length;
    return;
  }
  const endOffset = request.isolationLevel === READ_COMMITTED ? read.lastStableOffset : read.highWatermark;
  const untilEnd = Math.max(0, endOffset - read.target.wanted.fetchOffset);
  const recordsPerByte = (log.logEndOffset - log.logStartOffset) / Math.max(1, log.sizeBytes);
  traffic.bytesOut += region.length;
  traffic.recordsOut += read.isCutShort ? Math.min(untilEnd, Math.round(region.length * recordsPerByte)) : untilEnd;
}
