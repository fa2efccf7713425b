import { execFileSync } from 'node:child_process';
import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { describe, expect, onTestFinished, test } from 'vitest';
import { loadSystemCalls } from '../../src/platform/system-calls';
import { temporaryFolder } from '../support/temporary-folder';

const POOL_THREADS = Number(process.env.UV_THREADPOOL_SIZE ?? 4);

function descriptorFor(path: string, flags: string) {
  const descriptor = openSync(path, flags);
  onTestFinished(() => closeSync(descriptor));
  return descriptor;
}

/** Opening a pipe waits for its other end. Returns what lets the threads go. */
function occupyThreadPool() {
  const pipe = `${temporaryFolder()}/pipe`;
  execFileSync('mkfifo', [pipe]);
  const readers = Array.from({ length: POOL_THREADS }, () => open(pipe, 'r'));
  return async () => {
    descriptorFor(pipe, 'w');
    for (const reader of await Promise.all(readers)) await reader.close();
  };
}

// Only Linux has the system calls.
describe.runIf(process.platform === 'linux')('sendfile', () => {
  test('off the loop it sends the right bytes, though garbage is collected while it waits for a thread', async () => {
    const systemCalls = loadSystemCalls()!;
    const folder = temporaryFolder();
    const positions = Array.from({ length: 100 }, (_, index) => index);
    writeFileSync(`${folder}/source`, Buffer.from(positions));
    const source = descriptorFor(`${folder}/source`, 'r');
    const release = occupyThreadPool();
    const sends = positions.map((position) => {
      const target = descriptorFor(`${folder}/${position}`, 'w');
      return new Promise((resolve) => systemCalls.sendfileOffLoop(target, source, position, 1, resolve));
    });
    setFlagsFromString('--expose-gc');
    // The second collection waits until the buffers of the first are freed.
    runInNewContext('gc(); gc()');
    await Promise.all([release(), ...sends]);
    expect(positions.map((position) => readFileSync(`${folder}/${position}`)[0])).toEqual(positions);
  });

  test('it reaches positions beyond 4 GiB', async () => {
    const systemCalls = loadSystemCalls()!;
    const folder = temporaryFolder();
    const position = 2 ** 32 + 5;
    const sparse = await open(`${folder}/source`, 'w+');
    onTestFinished(() => sparse.close());
    await sparse.write('ab', position);
    const target = descriptorFor(`${folder}/target`, 'w');
    systemCalls.sendfile(target, sparse.fd, position, 1);
    await new Promise((resolve) => systemCalls.sendfileOffLoop(target, sparse.fd, position + 1, 1, resolve));
    expect(readFileSync(`${folder}/target`, 'utf8')).toBe('ab');
  });
});
