import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import { messageOf } from '../base/millrace-error';
import { ClientError, closedError } from '../client/client-error';
import type { Logger } from '../ports/logger';
import type { Command, InputOf, OutputOf } from './engine/commands';
import type { Blueprint, CallOptions, EngineLink } from './engine/engine';
import { unpackError, type FromWorker, type Order, type ToWorker } from './thread-messages';

interface Pending {
  readonly resolve: (output: unknown) => void;
  readonly reject: (error: Error) => void;
  readonly onRecords: CallOptions['onRecords'];
}

/** The build puts it beside this code, and makes `import.meta.url` a path. */
function workerFile(): string {
  const own = import.meta.url;
  return join(dirname(own.startsWith('file:') ? fileURLToPath(own) : own), 'testing-worker.js');
}

/** An engine in a worker thread. This end sets no timer and reads no clock, since a test may have faked them. */
export class WorkerLink implements EngineLink {
  bootstrapServers: readonly string[] = [];
  // The test runner's flags, such as its loaders, are nothing to the worker.
  private readonly worker = new Worker(workerFile(), { execArgv: [] });
  private readonly pending = new Map<number, Pending>();
  private nextId = 0;
  private failure: Error | undefined;

  private constructor(private readonly logger: Logger | undefined) {
    this.worker.on('message', (message: FromWorker) => this.receive(message));
    this.worker.on('error', (cause) => this.fail(`has failed: ${messageOf(cause)}`, cause));
    this.worker.on('exit', () => this.fail('has ended.'));
  }

  static async start(blueprint: Blueprint, logger: Logger | undefined): Promise<WorkerLink> {
    const link = new WorkerLink(logger);
    try {
      link.bootstrapServers = (await link.order({ type: 'start', blueprint, logs: logger !== undefined })) as string[];
    } catch (error) {
      await link.worker.terminate();
      throw error;
    }
    return link;
  }

  async call<Name extends Command>(
    name: Name,
    input: InputOf<Name>,
    options: CallOptions = {},
  ): Promise<OutputOf<Name>> {
    return (await this.order({ type: 'call', name, input, timeoutMs: options.timeoutMs }, options)) as OutputOf<Name>;
  }

  async close(): Promise<void> {
    try {
      await this.order({ type: 'close' });
    } finally {
      // A call that the close has ended may not have been answered yet.
      this.rejectAll(closedError('cluster'));
      await this.worker.terminate();
    }
  }

  private async order(order: Order, { signal, onRecords }: CallOptions = {}): Promise<unknown> {
    if (this.failure !== undefined) throw this.failure;
    signal?.throwIfAborted();
    const id = this.nextId++;
    const abort = (): void => this.post({ type: 'abort', id });
    signal?.addEventListener('abort', abort);
    try {
      return await new Promise((resolve, reject) => {
        this.pending.set(id, { resolve, reject, onRecords });
        this.post({ ...order, id });
      });
    } catch (error) {
      signal?.throwIfAborted();
      throw error;
    } finally {
      this.pending.delete(id);
      signal?.removeEventListener('abort', abort);
    }
  }

  private post(message: ToWorker): void {
    this.worker.postMessage(message);
  }

  private receive(message: FromWorker): void {
    if (message.type === 'log') {
      this.logger?.[message.level](message.message, message.fields);
      return;
    }
    const pending = this.pending.get(message.id);
    if (message.type === 'done') pending?.resolve(message.output);
    else if (message.type === 'failed') pending?.reject(unpackError(message.error));
    else pending?.onRecords?.(message.records);
  }

  private fail(how: string, cause?: unknown): void {
    this.failure ??= new ClientError('CLOSED', `The cluster's worker thread ${how}`, { cause });
    this.rejectAll(this.failure);
  }

  private rejectAll(error: Error): void {
    for (const { reject } of this.pending.values()) reject(error);
  }
}
