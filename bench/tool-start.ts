import { BrokerCluster } from '../test/interop/peers/broker-cluster';
import { kafkaClassPath } from '../test/interop/peers/kafka';
import { millraceCommand } from '../test/interop/peers/millrace';
import { run } from '../test/interop/peers/program';
import { KAFKA_TOOL_JVM_FLAGS, startLoneBroker } from './contenders';
import type { Schedule } from './schedule';

const ROW = 'topics --list of 100 topics';
const TOPIC_COUNT = 100;

/** Each tool is a new process, from its spawn to its exit, and both ask the same Millrace broker. */
export async function measureToolStart(schedule: Schedule): Promise<void> {
  if (!schedule.isChosen(ROW)) return;
  const commands = {
    Millrace: [process.execPath, await millraceCommand(), 'topics'],
    Kafka: ['java', ...KAFKA_TOOL_JVM_FLAGS, '-cp', await kafkaClassPath(), 'org.apache.kafka.tools.TopicCommand'],
  };
  const cluster = new BrokerCluster([await startLoneBroker('Millrace', { portable: schedule.options.portable })]);
  try {
    const names = Array.from({ length: TOPIC_COUNT }, (_, index) => `topic-${index}`).sort();
    for (const name of names) await cluster.createTopic(name);
    for (const { run: runNumber, order } of schedule.turns(schedule.options.warmUps)) {
      for (const contender of order) {
        const [program, ...args] = commands[contender];
        const startMs = performance.now();
        const { stdout } = await run(program!, [...args, '--bootstrap-server', cluster.bootstrapServers, '--list']);
        const toolMs = performance.now() - startMs;
        if (stdout !== `${names.join('\n')}\n`) throw new Error(`${contender}'s tool listed: ${stdout}`);
        schedule.note(runNumber, ROW, contender, { toolMs });
      }
    }
  } finally {
    await cluster.close();
  }
}
