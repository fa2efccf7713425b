import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { BrokerProcess } from './broker-process';
import { filesIn } from './files-in';

export const partitionFolder = (broker: BrokerProcess, topic: string, partition = 0): string =>
  join(broker.dataFolder, `${topic}-${partition}`);

/** One replica's segments, or their indexes, end to end. Replicas may roll at different offsets. */
export async function storedLog(
  broker: BrokerProcess,
  topic: string,
  partition = 0,
  extension = '.log',
): Promise<Buffer> {
  const segments = await filesIn(partitionFolder(broker, topic, partition), extension);
  return Buffer.concat(await Promise.all(segments.map((segment) => readFile(segment))));
}
