import { once } from 'node:events';
import type * as WorkerThreads from 'node:worker_threads';
import { JobLimiter } from '../../base/job-limiter';
import type { Codec, Decompressed } from '../../ports/compression';
import { loadPackage } from '../load-package';
import { parseZstdPayload } from './zstd-frames';
import { lightZstdDecoder, zstdLibraryPath } from './zstd-light';
import { outgrows } from './zstd-measure';

/** Text, not a file, so that any bundle carries it. */
const WORKER_SOURCE = `
const { parentPort, workerData } = require('node:worker_threads');
const zstd = require(workerData);
zstd.init().then(() => parentPort.on('message', ({ source, level, capacityBytes }) => {
  try {
    const result = capacityBytes === undefined
      ? zstd.compress(source, level)
      : zstd.decompress(source, { defaultHeapSize: capacityBytes });
    parentPort.postMessage(result, [result.buffer]);
  } catch (error) {
    parentPort.postMessage(String(error));
  }
}));
`;

/** The library sizes its output by the first frame's word, or else by ours. So an empty frame with no size goes first. */
const EMPTY_FRAME = Buffer.from('28b52ffd0000010000', 'hex');
/** How the library words libzstd's error for output that doesn't fit. */
const OUTPUT_FULL = 'code -70';
/** WebAssembly memory never shrinks, so a larger job gets a thread for itself. The others then don't wait for it. */
const MAX_KEPT_BYTES = 20 * 1024 * 1024;

interface Job {
  readonly source: Uint8Array<ArrayBuffer>;
  readonly level?: number;
  /** Set to decompress. */
  readonly capacityBytes?: number;
}

/**
 * zstd for a Node that has none: libzstd as WebAssembly. All but light decoding is on a thread of its own, which never
 * keeps the process alive.
 */
export class WasmZstd implements Codec {
  readonly decompressSync = lightZstdDecoder(() => 'heavy');
  private readonly jobs = new JobLimiter(1);
  private readonly largeJobs = new JobLimiter(1);
  private worker: WorkerThreads.Worker | undefined;

  async decompress(source: Buffer, limitBytes: number): Promise<Decompressed> {
    const payload = parseZstdPayload(source, limitBytes);
    if (typeof payload === 'string') return payload;
    if (await outgrows(source, payload, limitBytes)) return 'too-large';
    const framed = new Uint8Array(EMPTY_FRAME.length + source.length);
    framed.set(EMPTY_FRAME);
    framed.set(source, EMPTY_FRAME.length);
    const result = await this.run({ source: framed, capacityBytes: Math.min(payload.maxContentBytes, limitBytes) });
    if (typeof result !== 'string') return result;
    return result.endsWith(OUTPUT_FULL) && payload.maxContentBytes > limitBytes ? 'too-large' : 'corrupt';
  }

  async compress(source: Buffer, level?: number): Promise<Buffer> {
    const result = await this.run({ source: new Uint8Array(source), level });
    if (typeof result === 'string') throw new Error(`zstd could not compress ${source.length} bytes: ${result}`);
    return result;
  }

  /** A string is the library's error. */
  private run(job: Job): Promise<Buffer | string> {
    if (job.source.length + (job.capacityBytes ?? 0) > MAX_KEPT_BYTES) {
      return this.largeJobs.run(async () => {
        const worker = startWorker();
        const result = await runOn(worker, job);
        await worker.terminate();
        return result;
      });
    }
    return this.jobs.run(async () => {
      const worker = (this.worker ??= startWorker());
      worker.ref();
      const result = await runOn(worker, job);
      worker.unref();
      return result;
    });
  }
}

async function runOn(worker: WorkerThreads.Worker, job: Job): Promise<Buffer | string> {
  worker.postMessage(job, [job.source.buffer]);
  const [result] = (await once(worker, 'message')) as [Uint8Array | string];
  return typeof result === 'string' ? result : Buffer.from(result.buffer, result.byteOffset, result.length);
}

function startWorker(): WorkerThreads.Worker {
  const { Worker } = loadPackage('node:worker_threads') as typeof WorkerThreads;
  // The host's own flags, such as a loader or --input-type, would change how the source is read.
  return new Worker(WORKER_SOURCE, { eval: true, execArgv: [], workerData: zstdLibraryPath() });
}
