import type { Uuid } from '../../../base/uuid';
import type { ClusterImage } from '../../../metadata/cluster-image';
import type { ImageChange, ImageDelta } from '../../../metadata/image-delta';
import type { Clock } from '../../../ports/clock';
import { ErrorCode } from '../../../protocol/error-codes';
import type { fetchImageApi, FetchImageRequest, ImagePatchInput } from '../../../protocol/internal/fetch-image';
import type { Exchange } from '../../../rpc/route';
import { isBefore, type FeedPosition } from './feed-position';
import { patchBetween, snapshotOf } from './image-patch';
import { Waiters } from '../waiters';

/** A broker that is further behind gets a snapshot. */
export const HISTORY_IMAGES = 64;
export const MAX_SPREAD_WAIT_MS = 2000;
const MAX_POLL_WAIT_MS = 30_000;

interface HistoryEntry {
  readonly image: ClusterImage;
  /** Those in which it may differ from the image before. */
  readonly topicIds: readonly Uuid[];
  readonly accessPaths: readonly string[];
}

function accessPathsOf(change: ImageChange): string[] {
  return change.type === 'access' ? [change.removedPath, change.added?.path].filter((path) => path !== undefined) : [];
}

/** The controller's end of the feed: it answers the other brokers' polls, and knows how far each has come. */
export class ImageFeed {
  /** The latest image last. */
  private history: HistoryEntry[] = [];
  private sequence = 0;
  private writeCount = 0;
  /** By broker id, what it had when it last polled. */
  private readonly positions = new Map<number, FeedPosition>();
  /** Brokers that hung up or kept a change waiting. Nothing waits for them until they poll again. */
  private readonly stragglers = new Set<number>();
  private readonly waiters: Waiters;
  private isClosed = false;

  constructor(
    private readonly seat: number,
    clock: Clock,
  ) {
    this.waiters = new Waiters(clock);
  }

  get position(): FeedPosition {
    return { seat: this.seat, sequence: this.sequence };
  }

  /** Without a delta, the image doesn't follow from the one before. */
  publish(image: ClusterImage, delta: ImageDelta | undefined, writeCount: number): void {
    // A broker that is alone has nobody to keep a history for.
    if (delta === undefined || image.brokers.size <= 1) this.history = [];
    if (this.history.length === HISTORY_IMAGES) this.history.shift();
    this.history.push({
      image,
      topicIds: (delta ?? []).flatMap((change) => ('topicId' in change ? change.topicId : [])),
      accessPaths: (delta ?? []).flatMap(accessPathsOf),
    });
    this.sequence++;
    this.writeCount = writeCount;
    this.waiters.recheck();
  }

  async answer(request: FetchImageRequest, exchange: Exchange<typeof fetchImageApi>): Promise<void> {
    const { brokerId, position } = request;
    const isMember = this.history.at(-1)?.image.brokers.has(brokerId) === true;
    if (isMember) {
      this.positions.set(brokerId, position);
      this.stragglers.delete(brokerId);
      this.waiters.recheck();
    }
    const poll = { isAbandoned: false };
    exchange.onAbandoned = () => {
      poll.isAbandoned = true;
      if (this.positions.get(brokerId) === position) this.stragglers.add(brokerId);
      this.waiters.recheck();
    };
    const hasNews = (): boolean => this.sequence > 0 && isBefore(position, this.position);
    await this.waiters.until(() => poll.isAbandoned || hasNews(), Math.min(request.maxWaitMs, MAX_POLL_WAIT_MS));
    const { position: latest, writeCount } = this;
    if (poll.isAbandoned) exchange.skipReply();
    else if (hasNews()) exchange.reply({ position: latest, writeCount, patch: this.patchFrom(position) });
    else exchange.reply({ errorCode: this.isClosed ? ErrorCode.NOT_CONTROLLER : ErrorCode.NONE });
  }

  /** Waits, though not for long, until the other brokers that follow the feed have the latest image. */
  async spread(): Promise<void> {
    const { position } = this;
    const awaited = (): number[] => {
      const image = this.history.at(-1)?.image;
      return [...(image?.brokers.keys() ?? [])].filter((id) => {
        const reached = this.positions.get(id);
        return id !== image?.controllerId && !this.stragglers.has(id) && (!reached || isBefore(reached, position));
      });
    };
    if (await this.waiters.until(() => awaited().length === 0, MAX_SPREAD_WAIT_MS)) return;
    for (const id of awaited()) this.stragglers.add(id);
    this.waiters.recheck();
  }

  close(): void {
    this.isClosed = true;
    this.waiters.close();
  }

  private patchFrom({ seat, sequence }: FeedPosition): ImagePatchInput | null {
    const latest = this.history.at(-1);
    if (latest === undefined) return null;
    const index = this.history.length - 1 - (this.sequence - sequence);
    const known = seat === this.seat ? this.history[index] : undefined;
    if (known === undefined) return snapshotOf(latest.image);
    const since = this.history.slice(index + 1);
    return patchBetween(known.image, latest.image, {
      topicIds: since.flatMap((entry) => entry.topicIds),
      accessPaths: since.flatMap((entry) => entry.accessPaths),
    });
  }
}
