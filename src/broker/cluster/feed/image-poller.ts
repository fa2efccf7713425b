import { Backoff } from '../../../base/backoff';
import type { Host } from '../../../ports/host';
import { ErrorCode } from '../../../protocol/error-codes';
import { fetchImageApi, type FetchImageResponse } from '../../../protocol/internal/fetch-image';
import { INTERNAL_VERSION } from '../../../protocol/internal/internal-api';
import { RpcFailure, type RpcClient } from '../../../rpc/rpc-client';
import { BEFORE_ANY_IMAGE } from './feed-position';
import type { FollowedImage } from './followed-image';
import { applyPatch } from './image-patch';
import { refusalCause } from '../seat-holder';
import { Waiters } from '../waiters';

const POLL_WAIT_MS = 4000;
const POLL_TIMEOUT_MS = 10_000;
const FIRST_PAUSE_MS = 10;
const LONGEST_PAUSE_MS = 500;
/** Fewer failures in a row are what any change of controller brings. */
const FAILURES_BEFORE_WARNING = 12;

interface PollerParts extends Pick<Host, 'clock' | 'logger'> {
  readonly brokerId: number;
  readonly controllerId: number;
  readonly feedKey: string;
  readonly followed: FollowedImage;
  readonly client: RpcClient;
}

/** A broker's end of the feed, for as long as one other broker holds the seat. */
export class ImagePoller {
  /** The last poll was answered. */
  isFollowing = false;
  private readonly waiters: Waiters;
  private wantsSnapshot = false;
  private isClosed = false;

  constructor(private readonly parts: PollerParts) {
    this.waiters = new Waiters(parts.clock);
    void this.keepPolling();
  }

  close(): void {
    this.isClosed = true;
    this.waiters.close();
    this.parts.client.close();
  }

  private async keepPolling(): Promise<void> {
    const { controllerId, logger } = this.parts;
    const backoff = new Backoff(FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
    let failureCount = 0;
    while (!this.isClosed) {
      const cause = await this.poll();
      this.isFollowing = cause === undefined;
      if (cause === undefined) {
        failureCount = 0;
        backoff.reset();
        continue;
      }
      if (++failureCount === FAILURES_BEFORE_WARNING) {
        logger.warn("Can't get metadata from the controller. Trying on", { controllerId, cause });
      }
      await this.waiters.pause(backoff.nextMs());
    }
  }

  /** Returns what went wrong, if anything did. */
  private async poll(): Promise<string | undefined> {
    const { brokerId, feedKey, followed, client } = this.parts;
    const request = {
      caller: { clusterId: followed.image.clusterId },
      feedKey,
      brokerId,
      position: this.wantsSnapshot ? BEFORE_ANY_IMAGE : followed.received.position,
      // Even an empty answer shows that the controller is there.
      maxWaitMs: this.isFollowing ? POLL_WAIT_MS : 0,
    };
    const response = await client.request(fetchImageApi, INTERNAL_VERSION, request, POLL_TIMEOUT_MS);
    if (this.isClosed) return undefined;
    return response instanceof RpcFailure ? response.reason : this.take(response);
  }

  private take({ errorCode, position, writeCount, patch }: FetchImageResponse): string | undefined {
    if (errorCode !== ErrorCode.NONE) return refusalCause(errorCode);
    if (patch === null) return undefined;
    const { followed } = this.parts;
    const { received } = followed;
    const follows = patch.isSnapshot || position.seat === received.position.seat;
    const image = follows ? applyPatch(received.image, patch) : undefined;
    this.wantsSnapshot = image === undefined;
    if (image === undefined) return "its changes don't fit the metadata that this broker has";
    const isNewer = followed.receive({ image, position, writeCount });
    return isNewer ? undefined : 'its metadata is no newer than what this broker has';
  }
}
