import type { TopicPartition } from '../../coordinator/offsets/offset-table';
import type { VersionedMarker } from '../../coordinator/transaction/marker-delivery';
import { isPossibleProducer } from '../../coordinator/transaction/transaction';
import type { Host } from '../../ports/host';
import { ErrorCode } from '../../protocol/error-codes';
import { buildMarker } from '../../protocol/records/control-batch';
import { leaderByName, type Leaders } from '../../replication/local-replicas';
import { waitAtMost } from '../../replication/offset-waiters';

/** After this the answer is REQUEST_TIMED_OUT, and the marker may be committed yet. */
const MARKER_TIMEOUT_MS = 30_000;
const FIRST_TRANSACTION_VERSION_WITH_BUMPS = 2;

interface MarkerWriterParts extends Pick<Host, 'clock' | 'crc32c'> {
  readonly leaders: Leaders;
}

/** Puts markers into the partitions that this broker leads. */
export class MarkerWriter {
  constructor(private readonly parts: MarkerWriterParts) {}

  /** Appends them before it returns. One code for each place: NONE once the marker is committed there. */
  write(marker: VersionedMarker, places: readonly TopicPartition[]): Promise<ErrorCode[]> {
    if (!isPossibleProducer(marker)) return Promise.resolve(places.map(() => ErrorCode.INVALID_REQUEST));
    const { leaders, clock, crc32c } = this.parts;
    const batch = buildMarker(marker, clock.nowMs(), crc32c);
    const bumpsEpoch = marker.transactionVersion >= FIRST_TRANSACTION_VERSION_WITH_BUMPS;
    const writeTo = async ({ topic, partition }: TopicPartition): Promise<ErrorCode> => {
      const leader = leaderByName(leaders, topic, partition);
      if (typeof leader === 'number') return leader;
      if (leader.isUnderMinimumIsr) return ErrorCode.NOT_ENOUGH_REPLICAS;
      const { errorCode, lastOffset } = leader.appendMarker(marker, batch, bumpsEpoch);
      if (errorCode !== ErrorCode.NONE) return errorCode;
      return new Promise((resolve) => {
        waitAtMost(clock, MARKER_TIMEOUT_MS, (done) => leader.whenCommitted(lastOffset + 1, done), resolve);
      });
    };
    return Promise.all(places.map(writeTo));
  }
}
