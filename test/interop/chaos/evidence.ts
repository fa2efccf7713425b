import { existsSync } from 'node:fs';
import { cp, mkdir, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { PROJECT_ROOT } from '../../../scripts/bundle';
import type { BrokerCluster } from '../peers/broker-cluster';

/** Saves each broker's log and data, and `texts` by their names, in a new folder. Gives its path. */
export async function keepEvidence(cluster: BrokerCluster, name: string, texts: Map<string, string>): Promise<string> {
  const folder = join(PROJECT_ROOT, '.cache', 'failures', `${name.replace(/\W+/g, '-')}-${Date.now()}`);
  await mkdir(folder, { recursive: true });
  for (const [textName, text] of texts) await writeFile(join(folder, `${textName}.log`), text);
  for (const broker of cluster.brokers) {
    await broker.kill();
    await cp(broker.logFile, join(folder, `broker-${broker.id}.log`));
    if (!existsSync(broker.dataFolder)) continue;
    // The lock is a socket, which can't be copied.
    const filter = (path: string) => !basename(path).startsWith('.lock');
    await cp(broker.dataFolder, join(folder, `broker-${broker.id}`), { recursive: true, filter });
  }
  return folder;
}
