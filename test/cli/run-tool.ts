import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough, Writable } from 'node:stream';
import { expect } from 'vitest';
import { runCommandLine } from '../../src/cli/command-line';
import { TOOLS } from '../../src/cli/tools/loaders';
import { temporaryFolder } from '../support/temporary-folder';

export interface ToolOptions {
  /** All of stdin. Without it, stdin stays open. */
  readonly input?: string | Buffer;
  readonly env?: Record<string, string>;
  readonly isTerminal?: boolean;
}

/** A command in this process, on streams of its own. A process for each would make the tests slow. */
export function startTool(args: readonly string[], { input, env = {}, isTerminal = false }: ToolOptions = {}) {
  const written = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  let outputFault: string | undefined;
  const screen = (name: 'stdout' | 'stderr') => {
    const stream = new Writable({
      write(chunk: Buffer, _encoding, done) {
        if (name === 'stdout' && outputFault) return done(Object.assign(new Error(outputFault), { code: outputFault }));
        written[name].push(Buffer.from(chunk));
        done();
      },
    });
    return Object.assign(stream, isTerminal ? { isTTY: true, columns: 120 } : {});
  };
  const stdin = Object.assign(new PassThrough(), isTerminal ? { isTTY: true } : {});
  if (input !== undefined) stdin.end(input);
  const interrupted = new AbortController();
  const onInterrupt = (stop: () => void) =>
    interrupted.signal.aborted ? stop() : interrupted.signal.addEventListener('abort', stop);
  const output = () => ({
    stdout: Buffer.concat(written.stdout).toString(),
    stderr: Buffer.concat(written.stderr).toString(),
  });
  const streams = { stdin, stdout: screen('stdout'), stderr: screen('stderr'), env, onInterrupt };
  return {
    stdin,
    /** So far. */
    output,
    stdoutBytes: () => Buffer.concat(written.stdout),
    /** Ctrl-C. */
    interrupt: () => interrupted.abort(),
    /** Later writes to stdout fail with this code. */
    breakOutput: (code = 'EPIPE') => void (outputFault = code),
    ended: runCommandLine(args, streams, TOOLS).then((exitCode) => ({ exitCode, ...output() })),
  };
}

export const runTool = (args: readonly string[], options?: ToolOptions) => startTool(args, options).ended;

/** Exit code 1, nothing on stdout, and one line on stderr that holds the cause. */
export function expectRefusal(output: { exitCode: number; stdout: string; stderr: string }, cause: string): void {
  expect(output).toEqual({ exitCode: 1, stdout: '', stderr: expect.stringMatching(/^millrace: .+\n$/) });
  expect(output.stderr).toContain(cause);
}

/** The path of a new file, which goes when the test ends. Anything but text and bytes is written as JSON. */
export function fileWith(content: string | Buffer | object, name = 'input.json'): string {
  const path = join(temporaryFolder(), name);
  writeFileSync(path, typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content));
  return path;
}
