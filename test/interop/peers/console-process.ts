import { setTimeout as delay } from 'node:timers/promises';
import { BrokerProcess } from './broker-process';
import { millraceCommand } from './millrace';
import { Program, type ProgramOptions } from './program';

const START_TIMEOUT_MS = 60_000;
const POLL_INTERVAL_MS = 5;

async function announcedUrlOf(program: Program): Promise<string> {
  const deadlineMs = performance.now() + START_TIMEOUT_MS;
  for (;;) {
    const url = /^The console is ready on (\S+)\n/m.exec(program.log)?.[1];
    if (url !== undefined) return url;
    if (performance.now() > deadlineMs) await program.end('SIGKILL');
    if (!program.isRunning) throw await program.failure();
    await delay(POLL_INTERVAL_MS);
  }
}

export interface ConsoleProcess {
  readonly url: string;
  readonly pid: number;
  /** Sends SIGTERM, and fails unless the console was still running and stops cleanly. */
  stop(): Promise<void>;
}

/** `millrace ui` on a free port. */
export async function startConsoleProcess(bootstrapServers: string, options?: ProgramOptions): Promise<ConsoleProcess> {
  const args = [await millraceCommand(), 'ui', '--bootstrap-server', bootstrapServers, '--port', '0'];
  const program = new Program(process.execPath, args, options);
  return {
    url: await announcedUrlOf(program),
    pid: program.child.pid!,
    async stop() {
      if (!program.isRunning || (await program.end('SIGTERM')) !== 0) throw await program.failure();
    },
  };
}

/** `millrace start --ui`, with the console on a free port. The console ends with the broker. */
export async function startMillraceWithConsole(): Promise<{ broker: BrokerProcess; url: string }> {
  const command = await millraceCommand();
  let program!: Program;
  const broker = await BrokerProcess.launch({
    settings: () => ({}),
    spawn: (file) => (program = new Program(process.execPath, [command, 'start', file, '--ui', '--ui-port', '0'])),
  });
  return { broker, url: await announcedUrlOf(program) };
}
