import { openSync, writeSync } from 'node:fs';
import { systemCompression } from '../../../src/platform/compression/compression';
import { Chance } from '../../simulator/world/chance';
import { CODECS } from '../inputs/batches';
import type { TargetName } from '../shares';
import { Fault, type Target } from '../target';
import { batches } from '../targets/batches';
import { codecTarget } from '../targets/codecs';
import { logFiles } from '../targets/log-files';
import { saslClient, saslServer } from '../targets/logins';
import { replies } from '../targets/replies';
import { requests } from '../targets/requests';
import { jaas, properties } from '../targets/texts';
import { AllocationMeter } from './allocation-meter';
import type { Job, JobResult } from './job';

const TARGETS: Record<TargetName, Target> = {
  requests,
  replies,
  batches,
  gzip: codecTarget('gzip'),
  snappy: codecTarget('snappy'),
  lz4: codecTarget('lz4'),
  zstd: codecTarget('zstd'),
  'sasl-server': saslServer,
  'sasl-client': saslClient,
  jaas,
  properties,
  'log-files': logFiles,
};

/** Holds the seed of the case under way, for when this process can no longer say it. */
const progressFile = openSync(process.argv[2]!, 'r+');
// Their one-time buffers are no case's doing.
for (const name of CODECS) systemCompression.codec(name);
const meter = new AllocationMeter();

async function work({ target, firstSeed, count }: Job): Promise<JobResult> {
  const outcomes: JobResult['outcomes'] = {};
  const before = process.cpuUsage();
  let seed = firstSeed;
  const runAll = async () => {
    const round = await TARGETS[target].open(new Chance(~firstSeed));
    for (let index = 0; index < count; index++) {
      seed = firstSeed + index;
      writeSync(progressFile, String(seed).padStart(16), 0);
      meter.start(TARGETS[target].maxAllocatedBytes);
      const outcome = await round.run(new Chance(seed));
      meter.stop();
      outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
    }
    await round.close?.();
  };
  const finding = await new Promise<JobResult['finding']>((resolve) => {
    const fail = (error: unknown) => {
      const detail = error instanceof Error ? String(error.stack) : String(error);
      resolve({ target, seed, kind: error instanceof Fault ? error.kind : 'crash', detail });
    };
    process.removeAllListeners('uncaughtException').on('uncaughtException', fail);
    runAll().then(() => resolve(undefined), fail);
  });
  const { user, system } = process.cpuUsage(before);
  return { outcomes, cpuMs: (user + system) / 1000, finding };
}

process.on('message', (job: Job) => void work(job).then((result) => process.send!(result)));
process.on('disconnect', () => process.exit());
