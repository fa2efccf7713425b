import type { ClusterImage, ImageSource } from '../../../metadata/cluster-image';
import type { Clock } from '../../../ports/clock';
import { BEFORE_ANY_IMAGE, isBefore, type FeedPosition, type PlacedImage } from './feed-position';
import { blankImage } from './image-patch';
import { Waiters } from '../waiters';

export type ImageListener = (image: ClusterImage, previous: ClusterImage) => void;

const UNREGISTERED = -1;

/** Decides which of the images that reach a broker it acts on. */
export class FollowedImage implements ImageSource {
  image: ClusterImage;
  /** Of this process's latest registration. */
  brokerEpoch = UNREGISTERED;
  /** The latest, whether or not it is in force. The next patch builds on it. */
  received: PlacedImage;
  private position = BEFORE_ANY_IMAGE;
  private listener: ImageListener | undefined;
  private readonly waiters: Waiters;

  constructor(
    private readonly brokerId: number,
    atStart: ClusterImage,
    clock: Clock,
  ) {
    this.image = atStart;
    this.received = { image: blankImage(atStart.clusterId), position: BEFORE_ANY_IMAGE, writeCount: 0 };
    this.waiters = new Waiters(clock);
  }

  get hasJoined(): boolean {
    return this.position !== BEFORE_ANY_IMAGE;
  }

  /** The listener gets each image when `image` is already that one. Before the first comes a blank one. */
  listen(listener: ImageListener): void {
    this.listener = listener;
  }

  /** False for an image that is no newer than one before it. */
  receive(next: PlacedImage): boolean {
    const { image, position } = this.received;
    if (!isBefore(position, next.position) || next.image.controllerEpoch < image.controllerEpoch) return false;
    this.received = next;
    this.adopt();
    return true;
  }

  registeredAs(brokerEpoch: number): void {
    this.brokerEpoch = brokerEpoch;
    this.adopt();
  }

  /** False when the time ran out, or the broker is stopping. */
  whenAt(position: FeedPosition, timeoutMs: number): Promise<boolean> {
    return this.waiters.until(() => !isBefore(this.position, position), timeoutMs);
  }

  /** The image stays as it is from now on. */
  close(): void {
    this.listener = undefined;
    this.waiters.close();
  }

  private adopt(): void {
    const { image, position } = this.received;
    if (this.listener === undefined || position === this.position || !this.speaksOfThisProcess(image)) return;
    const previous = this.hasJoined ? this.image : blankImage(image.clusterId);
    this.image = image;
    this.position = position;
    this.listener(image, previous);
    this.waiters.recheck();
  }

  /** What an image gives to another registration of our id, such as that of a crashed process, isn't ours to take. */
  private speaksOfThisProcess(image: ClusterImage): boolean {
    const epoch = image.brokers.get(this.brokerId)?.epoch;
    if (epoch === this.brokerEpoch) return true;
    return this.hasJoined && (epoch === undefined || epoch === this.image.brokers.get(this.brokerId)?.epoch);
  }
}
