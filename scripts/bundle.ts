import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

export const PROJECT_ROOT = fileURLToPath(new URL('..', import.meta.url));

/** The source of each of the package's exports. */
export const PUBLIC_ENTRIES = {
  client: 'src/entry/client.ts',
  broker: 'src/entry/broker.ts',
  streams: 'src/entry/streams.ts',
  testing: 'src/testing/start-cluster.ts',
};

/** cli.js loads one of the other two. */
export const CLI_ENTRIES = {
  'cli-broker': 'src/cli/cli-broker.ts',
  'cli-tools': 'src/cli/cli-tools.ts',
  cli: 'src/cli/main.ts',
};

/**
 * Writes the command line, the test kit's worker and a file for each export as CommonJS, which ESM, `require` and Jest can all load.
 * Dependencies stay outside, so the folder must be able to reach node_modules: put it under .cache/.
 */
export async function bundle(folder: string): Promise<void> {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{ "type": "commonjs" }\n');
  await build({
    absWorkingDir: PROJECT_ROOT,
    entryPoints: { ...PUBLIC_ENTRIES, ...CLI_ENTRIES, 'testing-worker': 'src/testing/worker.ts' },
    outdir: folder,
    bundle: true,
    packages: 'external',
    external: ['./cli-broker.js', './cli-tools.js'],
    // As `require`, which spares starting Node's ESM loader.
    supported: { 'dynamic-import': false },
    platform: 'node',
    format: 'cjs',
    target: 'node20.19',
    // Its only reader is createRequire, which takes a path as well as a URL.
    define: { 'import.meta.url': '__filename' },
    logLevel: 'warning',
  });
}
