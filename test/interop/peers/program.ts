import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { basename } from 'node:path';
import { atExit } from './at-exit';

const WHAT_TO_INSTALL: Readonly<Record<string, string>> = {
  java: 'a JDK, version 17 or later (Debian: default-jdk-headless)',
  javac: 'a JDK, version 17 or later (Debian: default-jdk-headless)',
  mvn: 'Maven (Debian: maven)',
  go: 'Go 1.26, or 1.21 and later with GOTOOLCHAIN=auto (Debian 13: golang-go)',
  python3: 'Python 3 with its venv module (Debian: python3-venv)',
  kcat: 'kcat (Debian: kcat)',
  promtool: 'promtool (Debian 12: prometheus; Debian 13: promtool)',
};

const KEPT_LOG_CHARACTERS = 16_000;

export interface ProgramOptions {
  readonly cwd?: string;
  readonly env?: Readonly<Record<string, string>>;
}

/** A child process that is ended by its id, at the latest when this process exits. */
export class Program {
  readonly child: ChildProcessWithoutNullStreams;
  /** The exit code, or the signal's name, or what kept the program from starting. */
  readonly ended: Promise<number | string>;
  #log = '';
  #isRunning = true;

  constructor(command: string, args: readonly string[], { cwd, env }: ProgramOptions = {}) {
    const child = spawn(command, args, { cwd, env: { ...process.env, ...env } });
    const cancelKill = atExit(() => child.kill('SIGKILL'));
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk: Buffer) => (this.#log = (this.#log + chunk.toString()).slice(-KEPT_LOG_CHARACTERS)));
    }
    // A program that has ended closes its input. `ended` tells why.
    child.stdin.on('error', () => undefined);
    this.child = child;
    this.ended = new Promise<number | string>((resolve) => {
      child.on('error', (error: NodeJS.ErrnoException) =>
        resolve(error.code === 'ENOENT' ? 'not installed' : error.message),
      );
      child.on('close', (code, signal) => resolve(code ?? String(signal)));
    }).finally(() => {
      this.#isRunning = false;
      cancelKill();
    });
  }

  get isRunning(): boolean {
    return this.#isRunning;
  }

  /** The end of what it printed, on both streams. */
  get log(): string {
    return this.#log;
  }

  end(signal: NodeJS.Signals): Promise<number | string> {
    this.child.kill(signal);
    return this.ended;
  }

  /** Waits for the end, and describes it. */
  async failure(): Promise<Error> {
    const command = this.child.spawnfile;
    const end = await this.ended;
    const need =
      command in WHAT_TO_INSTALL ? `\nIf it is missing or too old, install ${WHAT_TO_INSTALL[command]}.` : '';
    return new Error(`${basename(command)} ended with: ${end}\n${this.log}${need}`);
  }
}

export interface RunOptions extends ProgramOptions {
  readonly input?: string | Buffer;
  /** For a program whose failure is what the caller looks at. */
  readonly mayFail?: boolean;
}

export interface Output {
  readonly exitCode: number;
  readonly stdout: string;
  readonly stderr: string;
}

/** Runs a program to its end. */
export async function run(command: string, args: readonly string[], options: RunOptions = {}): Promise<Output> {
  const program = new Program(command, args, options);
  const stdout: Buffer[] = [];
  const stderr: Buffer[] = [];
  program.child.stdout.on('data', (chunk: Buffer) => stdout.push(chunk));
  program.child.stderr.on('data', (chunk: Buffer) => stderr.push(chunk));
  program.child.stdin.end(options.input);
  const exitCode = await program.ended;
  if (typeof exitCode !== 'number' || (exitCode !== 0 && !options.mayFail)) throw await program.failure();
  return { exitCode, stdout: Buffer.concat(stdout).toString(), stderr: Buffer.concat(stderr).toString() };
}
