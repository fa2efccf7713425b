import { appendFileSync, rmSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { atExit } from './at-exit';
import { freePort, LOOPBACK, namesABroker } from './loopback';
import type { Program } from './program';

export type Settings = Readonly<Record<string, string | number | boolean>>;

const START_TIMEOUT_MS = 180_000;
const CLEAN_EXIT_CODES: readonly unknown[] = [0, 143]; // The JVM reports SIGTERM as 143 after its shutdown hooks.

/** One broker, Millrace or Kafka, in a process of its own. It keeps its port and its data over restarts. */
export class BrokerProcess {
  readonly bootstrapServer: string;
  readonly dataFolder: string;
  readonly settingsFile: string;
  /** All that the broker has printed, over all its starts. */
  readonly logFile: string;
  /** The ends that nobody asked for, each with what the broker printed last. */
  readonly crashes: Error[] = [];
  /** Of the last start: from the spawn to the first Metadata reply that names a broker. */
  startTimeMs = 0;
  /** Of the last start, by `performance.now`. */
  spawnedAtMs = 0;
  #program: Program | undefined;
  #state: 'down' | 'starting' | 'serving' | 'paused' = 'down';
  #isClosed = false;
  readonly #cancelRemoval = atExit(() => rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 }));

  private constructor(
    readonly id: number,
    readonly port: number,
    private readonly folder: string,
    private readonly spawn: (settingsFile: string) => Program,
  ) {
    this.bootstrapServer = `${LOOPBACK}:${port}`;
    this.dataFolder = join(folder, 'data');
    this.settingsFile = join(folder, 'server.properties');
    this.logFile = join(folder, 'broker.log');
  }

  /** Writes the settings, runs `prepare` on them and starts the broker. A failure leaves nothing behind. */
  static async launch(plan: {
    settings: (listener: string) => Settings;
    prepare?: (settingsFile: string) => Promise<unknown>;
    spawn: (settingsFile: string) => Program;
  }): Promise<BrokerProcess> {
    const port = await freePort();
    const listener = `PLAINTEXT://${LOOPBACK}:${port}`;
    const planned = { 'node.id': 1, listeners: listener, ...plan.settings(listener) };
    const folder = await mkdtemp(join(tmpdir(), 'millrace-peer-'));
    const broker = new BrokerProcess(Number(planned['node.id']), port, folder, plan.spawn);
    try {
      const settings = { 'log.dirs': broker.dataFolder, ...planned };
      const lines = Object.entries(settings).map(([name, value]) => `${name}=${value}\n`);
      await writeFile(broker.settingsFile, lines.join(''));
      await plan.prepare?.(broker.settingsFile);
      await broker.start();
      return broker;
    } catch (error) {
      await broker.close();
      throw error;
    }
  }

  get pid(): number {
    const pid = this.#program?.child.pid;
    if (pid === undefined) throw new Error('The broker is not running.');
    return pid;
  }

  /** The end of what the broker printed since it last started. */
  get log(): string {
    return this.#program?.log ?? '';
  }

  /** Started, and neither paused nor ended since. */
  get isServing(): boolean {
    return this.#state === 'serving';
  }

  get isPaused(): boolean {
    return this.#state === 'paused';
  }

  async start(): Promise<void> {
    // A test that has timed out runs on, and nothing would end what it starts.
    if (this.#isClosed) throw new Error('The broker is closed.');
    const spawnedAtMs = (this.spawnedAtMs = performance.now());
    const program = (this.#program = this.spawn(this.settingsFile));
    this.#state = 'starting';
    this.#watch(program);
    while (!(await namesABroker(this.port))) {
      const waitedMs = performance.now() - spawnedAtMs;
      if (waitedMs > START_TIMEOUT_MS) await program.end('SIGKILL');
      if (!program.isRunning) throw await program.failure();
      // Keeps the start time exact to about 1%, without taking a core from a slow starter.
      await delay(Math.max(3, waitedMs / 100));
    }
    this.startTimeMs = performance.now() - spawnedAtMs;
    this.#state = 'serving';
  }

  /** Sends SIGTERM, and fails unless the broker stops cleanly. */
  async stop(): Promise<void> {
    const program = this.#program;
    this.#state = 'down';
    if (program && !CLEAN_EXIT_CODES.includes(await program.end('SIGTERM'))) throw await program.failure();
  }

  async kill(): Promise<void> {
    this.#state = 'down';
    await this.#program?.end('SIGKILL');
  }

  /** SIGSTOP. The system still accepts connections for it. */
  pause(): void {
    process.kill(this.pid, 'SIGSTOP');
    this.#state = 'paused';
  }

  resume(): void {
    process.kill(this.pid, 'SIGCONT');
    this.#state = 'serving';
  }

  /** Kills the broker and leaves it without data, as a new disk would. */
  async wipe(): Promise<void> {
    await this.kill();
    await rm(this.dataFolder, { recursive: true });
  }

  /** Kills the broker and removes its data. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await this.kill();
    await rm(this.folder, { recursive: true, force: true });
    this.#cancelRemoval();
  }

  #watch(program: Program): void {
    for (const stream of [program.child.stdout, program.child.stderr]) {
      stream.on('data', (chunk: Buffer) => appendFileSync(this.logFile, chunk));
    }
    void program.failure().then((failure) => {
      if (this.#program !== program || this.#state === 'down') return;
      this.#state = 'down';
      this.crashes.push(new Error(`Broker ${this.id} ended by itself. ${failure.message}`));
    });
  }
}
