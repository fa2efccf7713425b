import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, watch } from 'node:fs';
import { join } from 'node:path';

const READY_LINE = /ready on PLAINTEXT:\/\/127\.0\.0\.1:(\d+)\n/;

/** The command-line broker in a process of its own, on one data folder, which only ever ends by SIGKILL. */
export class KillableBroker {
  /** From spawn to ready, at the last start that got so far. */
  startTimeMs = 0;
  private run: { child: ChildProcess; ended: Promise<unknown>; output: string } | undefined;

  constructor(
    private readonly cliPath: string,
    private readonly dataFolder: string,
    private readonly settings: Record<string, string | number>,
  ) {}

  /** Resolves with the port. */
  async start(): Promise<number> {
    const port = await this.spawn();
    if (port === undefined) throw new Error(`The broker didn't start:\n${this.run?.output}`);
    return port;
  }

  /** Starts and kills after a time. True if the broker wasn't ready yet. */
  async killWhileStarting(afterMs: number) {
    const ready = this.spawn();
    const timer = setTimeout(() => this.run?.child.kill('SIGKILL'), afterMs);
    const port = await ready;
    clearTimeout(timer);
    await this.kill();
    return port === undefined;
  }

  /** Starts and kills at a given change to the data folder, or else once ready. True if it was the former. */
  async killWhileRecovering(afterChanges: number) {
    const subfolders = readdirSync(this.dataFolder, { withFileTypes: true }).filter((entry) => entry.isDirectory());
    let changes = 0;
    const watchers = ['', ...subfolders.map((entry) => entry.name)].map((name) =>
      watch(join(this.dataFolder, name), () => ++changes === afterChanges && this.run?.child.kill('SIGKILL')),
    );
    const port = await this.spawn();
    for (const watcher of watchers) watcher.close();
    await this.kill();
    return port === undefined;
  }

  /** The signal goes before this returns. Rejects if the broker had ended by itself. */
  async kill() {
    if (this.run === undefined) return;
    const run = this.run;
    this.run = undefined;
    run.child.kill('SIGKILL');
    await run.ended;
    if (run.child.signalCode !== 'SIGKILL') throw new Error(`The broker ended by itself:\n${run.output}`);
  }

  /** Resolves with the port, or with undefined if the process ends first. */
  private spawn() {
    const settings = { listeners: 'PLAINTEXT://127.0.0.1:0', 'log.dirs': this.dataFolder, ...this.settings };
    const overrides = Object.entries(settings).flatMap(([name, value]) => ['--override', `${name}=${value}`]);
    const spawnedAtMs = performance.now();
    const child = spawn(process.execPath, [this.cliPath, 'start', '--log-level', 'warn', ...overrides]);
    const run = (this.run = { child, ended: once(child, 'close'), output: '' });
    child.stderr.on('data', (text) => (run.output += text));
    return new Promise<number | undefined>((resolve) => {
      child.once('close', () => resolve(undefined));
      let isReady = false;
      child.stdout.on('data', (text) => {
        const port = READY_LINE.exec((run.output += text))?.[1];
        if (port === undefined || isReady) return;
        isReady = true;
        this.startTimeMs = performance.now() - spawnedAtMs;
        resolve(Number(port));
      });
    });
  }
}
