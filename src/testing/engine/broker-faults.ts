import { ClientError } from '../../client/client-error';
import { NO_LEADER, type ClusterImage, type PartitionImage } from '../../metadata/cluster-image';
import type { Machine } from '../machine/machine';
import { createCoordinatorTopics, untilCoordinatorsServe } from './coordinators';
import { listed, NotYet, type Errand } from './errand';
import type { Stage } from './stage';

const STATE_TEXTS = { down: 'is down', running: 'is running', isolated: 'is cut off' } as const;

export async function stopBroker(stage: Stage, brokerId: number, errand: Errand): Promise<void> {
  await createCoordinatorTopics(stage, errand);
  await machineIn(['running', 'isolated'], stage, brokerId, 'stop').stop({ handOver: true });
  await untilGone(stage, brokerId, errand);
}

export async function crashBroker(stage: Stage, brokerId: number, errand: Errand): Promise<void> {
  await createCoordinatorTopics(stage, errand);
  await machineIn(['running', 'isolated'], stage, brokerId, 'crash').crash();
  await untilGone(stage, brokerId, errand);
}

export async function restartBroker(stage: Stage, brokerId: number, errand: Errand): Promise<void> {
  const machine = stage.machine(brokerId);
  if (machine.state !== 'down') await stopBroker(stage, brokerId, errand);
  await machine.start();
  await untilBack(stage, brokerId, errand);
}

export async function isolateBroker(stage: Stage, brokerId: number, errand: Errand): Promise<void> {
  await createCoordinatorTopics(stage, errand);
  await machineIn(['running'], stage, brokerId, 'isolate').isolate();
  stage.observer.hangUpOnIsolated();
  await untilGone(stage, brokerId, errand);
}

export async function reconnectBroker(stage: Stage, brokerId: number, errand: Errand): Promise<void> {
  const machine = machineIn(['isolated'], stage, brokerId, 'reconnect');
  // Its image is from before the cut, and shows all as well.
  const staleEpoch = machine.image.brokers.get(brokerId)?.epoch;
  machine.reconnect();
  await errand.until(`broker ${brokerId} to register again`, () => {
    const epoch = machine.image.brokers.get(brokerId)?.epoch ?? staleEpoch;
    return epoch === staleEpoch ? new NotYet('Its log may say why it has not.') : true;
  });
  await untilBack(stage, brokerId, errand);
}

export function machineIn(states: readonly Machine['state'][], stage: Stage, brokerId: number, verb: string): Machine {
  const machine = stage.machine(brokerId);
  if (states.includes(machine.state)) return machine;
  throw new ClientError('INVALID_STATE', `Can't ${verb} broker ${brokerId}: it ${STATE_TEXTS[machine.state]}.`);
}

/** Until `objection` has none to the image of any running broker, so that no client is told the old state afterwards. */
export async function untilAllSee(
  stage: Stage,
  what: string,
  errand: Errand,
  objection: (image: ClusterImage) => string | undefined,
): Promise<void> {
  await errand.until(what, () => {
    for (const { id, image } of stage.running) {
      const seen = objection(image);
      if (seen !== undefined) return new NotYet(`As broker ${id} sees it, ${seen}.`);
    }
    return true;
  });
}

async function untilGone(stage: Stage, brokerId: number, errand: Errand): Promise<void> {
  await untilAllSee(stage, `the others to take over from broker ${brokerId}`, errand, (image) => {
    if (image.brokers.has(brokerId) || image.controllerId === brokerId) return 'it is still there';
    const led = partitionsWhere(image, ({ leader }) => leader === brokerId);
    return led.length > 0 ? `it still leads ${listed(led)}` : undefined;
  });
  await untilCoordinatorsServe(stage, errand);
}

async function untilBack(stage: Stage, brokerId: number, errand: Errand): Promise<void> {
  await untilAllSee(stage, `broker ${brokerId} to catch up`, errand, (image) => {
    if (!image.brokers.has(brokerId)) return "it isn't registered";
    const behind = partitionsWhere(image, ({ replicas, adding, leader, isr }) => {
      if (!replicas.includes(brokerId)) return false;
      // An election may have to wait for a replica that is still away.
      if (leader === NO_LEADER) return replicas.every((id) => image.brokers.has(id));
      // The others too, which may have waited for this one to get a leader.
      return replicas.some((id) => image.brokers.has(id) && !adding.includes(id) && !isr.includes(id));
    });
    return behind.length > 0 ? `replicas are out of sync in ${listed(behind)}` : undefined;
  });
  await untilCoordinatorsServe(stage, errand);
}

function partitionsWhere(image: ClusterImage, holds: (partition: PartitionImage) => boolean): string[] {
  return [...image.topics.values()].flatMap(({ name, partitions }) =>
    partitions.flatMap((partition, index) => (holds(partition) ? `${name}-${index}` : [])),
  );
}
