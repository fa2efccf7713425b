import { NOT_THE_CONTROLLER } from '../../controller/common-refusals';
import { Controller, type ControllerOptions } from '../../controller/controller';
import type { AccessImage } from '../../metadata/access-image';
import type { StoredImage } from '../../metadata/image-reader';
import type { Host } from '../../ports/host';
import type { MetadataSession } from '../../ports/metadata-store';
import type { Fields, InputOf } from '../../protocol/schema/fields';
import type { ControllerCall } from './calls/controller-call';
import type { FollowedImage } from './feed/followed-image';
import { ImageFeed } from './feed/image-feed';
import type { Attempt, SeatHolder } from './seat-holder';

export type ControllerRules = Omit<ControllerOptions, 'onImage' | 'onDeposed' | 'knownAccess'>;

interface OfficeParts {
  readonly session: MetadataSession;
  /** The created sequence of the seat's node. */
  readonly seat: number;
  readonly rules: ControllerRules;
  readonly followed: FollowedImage;
  readonly onDeposed: () => void;
}

/** As the calls are that were still queued when a controller ended. Its successor can be asked instead. */
function wasTurnedAway(output: unknown): boolean {
  const outcomes = [output].flat();
  return outcomes.length > 0 && outcomes.every((outcome) => outcome === NOT_THE_CONTROLLER);
}

/** This broker's time as the controller. */
export class Office implements SeatHolder {
  readonly isReachable = true;
  readonly seat: number;
  readonly feed: ImageFeed;
  private readonly controller: Controller;

  constructor(
    { session, seat, rules, followed, onDeposed }: OfficeParts,
    host: Pick<Host, 'clock' | 'logger' | 'random'>,
  ) {
    this.seat = seat;
    this.feed = new ImageFeed(seat, host.clock);
    const onImage: ControllerOptions['onImage'] = (image, delta) => {
      const { writeCount } = this.controller;
      this.feed.publish(image, delta, writeCount);
      followed.receive({ image, position: this.feed.position, writeCount });
    };
    const knownAccess = (): AccessImage => followed.received.image.access;
    this.controller = new Controller(session, { ...rules, onImage, onDeposed, knownAccess }, host);
  }

  start(stored: StoredImage | undefined): Promise<void> {
    return this.controller.start(stored);
  }

  brokersChanged(): void {
    this.controller.brokersChanged();
  }

  async attempt<In extends Fields, Out extends Fields, Input extends InputOf<In>, Output>(
    call: ControllerCall<In, Out, Input, Output>,
    input: Input,
  ): Promise<Attempt<Output>> {
    const output = await call.run(this.controller, input);
    if (wasTurnedAway(output)) return { fate: 'unstarted', cause: 'it has lost its seat' };
    const { position } = this.feed;
    if (call.spreads) await this.feed.spread();
    return { fate: 'answered', output, position };
  }

  close(): Promise<void> {
    this.feed.close();
    return this.controller.close();
  }
}
