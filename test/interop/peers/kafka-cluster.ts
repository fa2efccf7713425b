import type { BrokerProcess, Settings } from './broker-process';
import { newQuorum, quickKafkaFlags, startKafkaNode } from './kafka';

interface KafkaCluster {
  /** With the ids 1, 2 and so on. */
  readonly brokers: readonly BrokerProcess[];
  /** Kills the brokers and removes their data. */
  close(): Promise<void>;
}

/** Apache Kafka nodes that are brokers and KRaft controllers alike. A failure leaves nothing behind. */
export async function startKafkaCluster(
  count: number,
  settings: Settings | ((listener: string) => Settings) = {},
  jvmFlags?: readonly string[],
): Promise<KafkaCluster> {
  const flags = jvmFlags ?? (await quickKafkaFlags());
  const quorum = await newQuorum(count);
  const starts = await Promise.allSettled(
    quorum.ports.map((_, index) => startKafkaNode(index + 1, quorum, settings, flags)),
  );
  const brokers = starts.flatMap((start) => (start.status === 'fulfilled' ? start.value : []));
  const close = async () => void (await Promise.all(brokers.map((broker) => broker.close())));
  const failed = starts.find((start) => start.status === 'rejected');
  if (failed === undefined) return { brokers, close };
  await close();
  throw failed.reason;
}
