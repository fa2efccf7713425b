import { required } from '../../base/assert';
import { quoted } from '../../base/settings/quoted';
import { ClientError } from '../../client/client-error';
import { NO_LEADER, type ClusterImage, type PartitionImage, type TopicImage } from '../../metadata/cluster-image';
import type { Log } from '../../storage/log';
import type { Partition } from '../api/cluster';
import { RequestFaults } from '../faults/request-faults';
import type { Machine } from '../machine/machine';
import { TestClock } from '../machine/test-clock';
import type { AccessPlan } from './access';
import { listed } from './errand';
import { Observer } from './observer';

/** A cluster's parts, as the kit's commands see them. */
export class Stage {
  /** In the order of their ids. */
  readonly machines: Machine[] = [];
  readonly lead = { ms: 0 };
  /** It tells the cluster's time, and its timers take real time. */
  readonly clock = new TestClock(this.lead);
  readonly faults = new RequestFaults();
  readonly observer: Observer;

  constructor(readonly access: AccessPlan | undefined) {
    this.observer = new Observer(this.machines, this.clock, access?.kitPassword);
  }

  /** Those that are neither down nor cut off. */
  get running(): Machine[] {
    return this.machines.filter(({ state }) => state === 'running');
  }

  /** The controller's, which is the newest. Undefined while no broker runs. */
  get latestImage(): ClusterImage | undefined {
    const { running } = this;
    return (running.find(({ id, image }) => image.controllerId === id) ?? running[0])?.image;
  }

  get image(): ClusterImage {
    const image = this.latestImage;
    if (image !== undefined) return image;
    throw new ClientError('INVALID_STATE', 'Every broker is down or cut off. Restart or reconnect one first.');
  }

  machine(brokerId: number): Machine {
    return required(this.machines[brokerId - 1], 'a broker');
  }

  topic(name: string): TopicImage {
    const topic = this.image.topics.get(name);
    if (topic !== undefined) return topic;
    throw new ClientError('UNKNOWN_TOPIC_OR_PARTITION', this.missingTopic(name));
  }

  partition({ topic, partition }: Partition): PartitionImage {
    const { partitions } = this.topic(topic);
    const found = partitions[partition];
    if (found !== undefined) return found;
    const message = `${topic} has no partition ${partition}: its last is ${partitions.length - 1}.`;
    throw new ClientError('UNKNOWN_TOPIC_OR_PARTITION', message);
  }

  /** Undefined unless a running broker leads the partition. */
  leaderLog(topic: TopicImage, partition: number): Log | undefined {
    const leader = this.running.find(({ id }) => id === topic.partitions[partition]?.leader);
    return leader?.broker.storage.logs.get(topic.id, partition);
  }

  /** Whether each partition has a leader, and enough replicas in sync to commit. */
  takesWrites(topic: TopicImage): boolean {
    return topic.partitions.every(
      ({ leader, eligible, lastEligible }) => leader !== NO_LEADER && eligible.length + lastEligible.length === 0,
    );
  }

  /** Says so, and what there is instead. */
  missingTopic(name: string): string {
    const names = this.latestImage?.topics.keys();
    if (names === undefined) return 'Every broker is down or cut off.';
    const others = listed([...names].sort());
    return `There is no topic ${quoted(name)}. ${others === '' ? 'There are none.' : `The topics are ${others}.`}`;
  }
}
