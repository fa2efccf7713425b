import { Backoff } from '../../base/backoff';
import type { ControllerApi } from '../../controller/controller-api';
import type { ImageSource } from '../../metadata/cluster-image';
import type { Host } from '../../ports/host';
import { waitAtMost, Waiters } from './waiters';

/** Outlasts an election after a crash, and leaves half of the usual 30 s before a kill for syncing the logs. */
export const HAND_OVER_LIMIT_MS = 15_000;
const FIRST_PAUSE_MS = 20;
const LONGEST_PAUSE_MS = 500;
const SESSION_CHECK_MS = 100;

interface StoppingMember extends ImageSource {
  readonly brokerEpoch: number;
  readonly hasSession: boolean;
  readonly controller: Pick<ControllerApi, 'prepareStop'>;
}

/** Has the controller move a broker's leaderships to others. If that fails, they move once the broker has left. */
export async function handOver(
  brokerId: number,
  member: StoppingMember,
  { clock, logger }: Pick<Host, 'clock' | 'logger'>,
): Promise<void> {
  const waiters = new Waiters(clock);
  const progress = { isOver: false, obstacle: 'The controller took too long.' as string | undefined };
  const keepAsking = async (): Promise<void> => {
    const backoff = new Backoff(FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
    while (!progress.isOver) {
      const refused = await member.controller.prepareStop({ id: brokerId, epoch: member.brokerEpoch });
      progress.obstacle = refused?.errorMessage;
      if (refused === undefined) return;
      await waiters.pause(backoff.nextMs());
    }
  };
  // Without a session the broker counts as gone already, or else the store is away and nothing can be moved.
  const watchSession = async (): Promise<void> => {
    while (!progress.isOver && member.hasSession) await waiters.pause(SESSION_CHECK_MS);
    if (!progress.isOver) progress.obstacle = 'There is no session with the metadata store.';
  };
  await waitAtMost(Promise.race([keepAsking(), watchSession()]), HAND_OVER_LIMIT_MS, clock);
  progress.isOver = true;
  waiters.close();
  if (progress.obstacle === undefined) logger.info('Handed leaderships over');
  else logger.warn('Stopping without having handed leaderships over', { cause: progress.obstacle });
}
