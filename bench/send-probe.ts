import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { kafkaClassPath, QUICK_JVM_FLAGS } from '../test/interop/peers/kafka';
import { Program } from '../test/interop/peers/program';

export interface SendProbe {
  /** The longest that a send has taken since the last call. Rejects if one failed, or if none was acknowledged. */
  longestSendMs(): Promise<number>;
  close(): Promise<unknown>;
}

/** Java's producer, sending 200 records a second over all of the topic's partitions. */
export async function startSendProbe(bootstrapServers: string, topic: string): Promise<SendProbe> {
  const source = fileURLToPath(new URL('probe/Probe.java', import.meta.url));
  const args = [...QUICK_JVM_FLAGS, '-cp', await kafkaClassPath(), source, bootstrapServers, topic];
  const program = new Program('java', args);
  const lines = createInterface(program.child.stdout)[Symbol.asyncIterator]();
  const look = async () => {
    program.child.stdin.write('\n');
    const line = await lines.next();
    if (line.done) throw await program.failure();
    return JSON.parse(line.value) as { acknowledged: number; failed: number; longestMs: number };
  };
  await look();
  return {
    async longestSendMs() {
      const { acknowledged, failed, longestMs } = await look();
      if (failed > 0 || acknowledged === 0) throw new Error(`${failed} sends failed, and ${acknowledged} succeeded.`);
      return longestMs;
    },
    close: () => program.end('SIGKILL'),
  };
}
