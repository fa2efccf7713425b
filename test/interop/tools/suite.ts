import { afterAll, beforeAll, describe } from 'vitest';
import type { BrokerCluster } from '../peers/broker-cluster';
import { openStage, type Stage } from './stage';

export type Part = (stage: () => Stage) => void;

const parts = import.meta.glob<Part>('./*.part.ts', { eager: true, import: 'default' });

/** Runs every `*.part.ts` of this folder on one cluster, a test at a time. */
export function toolSuite(startCluster: () => Promise<BrokerCluster>, isKafka: boolean): void {
  let cluster: BrokerCluster;
  let stage: Stage;
  beforeAll(async () => {
    cluster = await startCluster();
    await cluster.untilWhole();
    stage = await openStage(cluster, isKafka);
  });
  afterAll(async () => {
    await stage?.close();
    await cluster?.close();
  });
  for (const [path, part] of Object.entries(parts)) {
    describe(`${path.slice(2, -'.part.ts'.length)}:`, () => part(() => stage));
  }
}
