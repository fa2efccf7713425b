import type { Host } from '../../ports/host';
import { Peers, type PeersParts } from './peers';

/** Hands each kind of work its own `Peers`, and looks after them all. */
export class PeerLanes {
  private readonly lanes: Peers[] = [];

  constructor(
    private readonly parts: PeersParts,
    private readonly host: Pick<Host, 'network' | 'clock' | 'logger'>,
  ) {}

  open(): Peers {
    const peers = new Peers(this.parts, this.host);
    this.lanes.push(peers);
    return peers;
  }

  imageChanged(): void {
    for (const peers of this.lanes) peers.dropDeparted();
  }

  close(): void {
    for (const peers of this.lanes) peers.close();
  }
}
