import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, type Plugin } from 'esbuild';
import { bundleConsole } from './bundle-console';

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

/** jose is ESM only, which Jest can't load, so it is the one dependency that goes inside. */
const withJose: Plugin = {
  name: 'with-jose',
  setup(bundler) {
    const { resolve } = createRequire(import.meta.url);
    bundler.onResolve({ filter: /^jose(?:\/|$)/ }, ({ path }) => ({ path: resolve(path), sideEffects: false }));
  },
};

/**
 * Writes the command line, the test kit's worker and a file for each export as CommonJS, which ESM, `require` and Jest can all load,
 * and the console's browser app.
 * Other dependencies stay outside, so the folder must be able to reach node_modules: put it under .cache/.
 */
export async function bundle(folder: string): Promise<void> {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{ "type": "commonjs" }\n');
  writeFileSync(join(folder, 'jose.LICENSE.md'), readFileSync(join(PROJECT_ROOT, 'node_modules/jose/LICENSE.md')));
  await bundleConsole(PROJECT_ROOT, folder);
  await build({
    absWorkingDir: PROJECT_ROOT,
    entryPoints: { ...PUBLIC_ENTRIES, ...CLI_ENTRIES, 'testing-worker': 'src/testing/worker.ts' },
    outdir: folder,
    bundle: true,
    packages: 'external',
    plugins: [withJose],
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
