import { rm } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { nameOf } from '../../../src/client/partitions';
import type { RestoreProgress, StreamsMetrics, StreamsState } from '../../../src/streams/api/application';
import { temporaryFolder } from '../../support/temporary-folder';
import { Program } from '../peers/program';

type Status = { readonly state: StreamsState } & Pick<StreamsMetrics, 'runningTasks' | 'restoringTasks'>;

const NOT_STARTED: Status = { state: 'created', runningTasks: [], restoringTasks: [] };

/** One process of application.ts. It keeps its state folder over restarts. */
export class Instance {
  /** All that it has printed, over all its starts. */
  log = '';
  status = NOT_STARTED;
  /** The first that it has finished of each changelog partition, since it last started. */
  restores: RestoreProgress[] = [];
  /** An end that nobody asked for. */
  crash: Error | undefined;
  #program: Program | undefined;
  readonly #stateFolder = temporaryFolder();

  constructor(
    private readonly script: string,
    private readonly bootstrapServers: string,
  ) {}

  start(): void {
    const program = (this.#program = new Program(process.execPath, [
      this.script,
      this.bootstrapServers,
      this.#stateFolder,
    ]));
    this.log += `Started at ${new Date().toISOString()}\n`;
    this.restores = [];
    for (const stream of [program.child.stdout, program.child.stderr]) {
      stream.on('data', (chunk: Buffer) => (this.log += chunk.toString()));
    }
    createInterface(program.child.stdout).on('line', (line) => {
      const { status, restore } = JSON.parse(line) as { status?: Status; restore?: RestoreProgress };
      if (status) this.status = status;
      if (restore === undefined || restore.offset < restore.endOffset) return;
      if (!this.restores.some((each) => nameOf(each) === nameOf(restore))) this.restores.push(restore);
    });
    void program.failure().then((failure) => {
      if (this.#program === program) this.crash = failure;
    });
  }

  freeze(): void {
    this.#program?.child.kill('SIGSTOP');
  }

  resume(): void {
    this.#program?.child.kill('SIGCONT');
  }

  async kill(): Promise<void> {
    const program = this.#program;
    this.#program = undefined;
    await program?.end('SIGKILL');
    this.status = NOT_STARTED;
  }

  wipe(): Promise<void> {
    return rm(this.#stateFolder, { recursive: true });
  }
}
