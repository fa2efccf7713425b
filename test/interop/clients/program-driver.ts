import { createInterface } from 'node:readline';
import type { Program } from '../peers/program';
import type { Command, DriverEvent, OpenDriver, ResultOf } from './commands';

type Reply = { result: unknown } | { error: string; code: number };

/**
 * Drives a program in another language with one JSON object a line. It reads `{ command, …args }`, answers each in
 * turn with a `Reply`, and prints each `DriverEvent` as it happens.
 */
export function programDriver(start: (bootstrapServers: string) => Promise<Program>): OpenDriver {
  return async (bootstrapServers, emit) => {
    const program = await start(bootstrapServers);
    const waiting: ((reply: Reply) => void)[] = [];
    let log = '';
    program.child.stderr.on('data', (chunk: Buffer) => (log = (log + chunk.toString()).slice(-8000)));
    createInterface(program.child.stdout).on('line', (line) => {
      const message = JSON.parse(line) as Reply | DriverEvent;
      if ('event' in message) emit(message);
      else waiting.shift()?.(message);
    });
    return {
      async call<C extends Command>(command: C, args: object) {
        program.child.stdin.write(`${JSON.stringify({ command, ...args })}\n`);
        const reply = await Promise.race([new Promise<Reply>((resolve) => waiting.push(resolve)), program.failure()]);
        if (reply instanceof Error) throw reply;
        if ('error' in reply) throw Object.assign(new Error(`${command}: ${reply.error}`), { code: reply.code });
        return reply.result as ResultOf<C>;
      },
      log: () => log,
      close: () => program.end('SIGKILL'),
    };
  };
}
