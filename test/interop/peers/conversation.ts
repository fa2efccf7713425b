import { createInterface } from 'node:readline';
import type { Program } from './program';

type Reply = { result: unknown } | { error: string; code?: number };

/**
 * Drives a program in another language with one JSON object a line. It reads `{ command, …args }`, answers each in
 * turn with a `Reply`, and prints each event as it happens.
 */
export function converseWith<Event extends { event: string }>(program: Program, emit: (event: Event) => void) {
  const waiting: ((reply: Reply) => void)[] = [];
  const failure = program.failure();
  let log = '';
  program.child.stderr.on('data', (chunk: Buffer) => (log = (log + chunk.toString()).slice(-8000)));
  createInterface(program.child.stdout).on('line', (line) => {
    const message = JSON.parse(line) as Reply | Event;
    if ('event' in message) emit(message);
    else waiting.shift()?.(message);
  });
  return {
    async call<Result>(command: string, args: object): Promise<Result> {
      program.child.stdin.write(`${JSON.stringify({ command, ...args })}\n`);
      const reply = await Promise.race([new Promise<Reply>((resolve) => waiting.push(resolve)), failure]);
      if (reply instanceof Error) throw reply;
      if ('error' in reply) throw Object.assign(new Error(`${command}: ${reply.error}`), { code: reply.code });
      return reply.result as Result;
    },
    log: () => log,
    close: () => program.end('SIGKILL'),
  };
}
