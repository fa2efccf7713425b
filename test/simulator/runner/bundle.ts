import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { build, type Plugin } from 'esbuild';
import { PROJECT_ROOT } from '../../../scripts/bundle';

/** Replaces text in a source file as it is bundled. The file itself stays as it is. */
export interface Patch {
  readonly file: string;
  readonly from: string;
  readonly to: string;
}

export function patched(source: string, { file, from, to }: Patch) {
  const parts = source.split(from);
  if (parts.length === 2) return parts.join(to);
  throw new Error(
    `A patch no longer applies: ${file} should have this once, and has it ${parts.length - 1} times:\n${from}`,
  );
}

function patching(patches: readonly Patch[]): Plugin {
  const unused = new Set(patches);
  return {
    name: 'patches',
    setup(bundler) {
      bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => {
        const own = patches.filter(({ file }) => join(file) === relative(PROJECT_ROOT, path));
        for (const patch of own) unused.delete(patch);
        if (own.length === 0) return undefined;
        return { contents: own.reduce(patched, readFileSync(path, 'utf8')), loader: 'ts' };
      });
      bundler.onEnd(() => ({
        errors: [...unused].map(({ file }) => ({ text: `A patch no longer applies: ${file} isn't part of a broker` })),
      }));
    },
  };
}

/**
 * Bundles the simulator with the brokers. That is faster than a module loader, and it makes a lazy import take no real
 * time, which would otherwise shift the order of events.
 */
export async function bundleWorker(patches: readonly Patch[], entryPoint = 'test/simulator/runner/worker.ts') {
  // Inside the project, so that the bundle finds node_modules.
  const parent = join(PROJECT_ROOT, '.cache');
  mkdirSync(parent, { recursive: true });
  const folder = mkdtempSync(join(parent, 'simulator-'));
  const remove = () => rmSync(folder, { recursive: true, force: true });
  const path = join(folder, 'worker.cjs');
  try {
    await build({
      absWorkingDir: PROJECT_ROOT,
      entryPoints: [entryPoint],
      outfile: path,
      bundle: true,
      packages: 'external',
      platform: 'node',
      format: 'cjs',
      target: 'node20.19',
      sourcemap: true,
      define: { 'import.meta.url': '__filename' },
      plugins: patches.length > 0 ? [patching(patches)] : [],
      logLevel: 'silent',
    });
  } catch (error) {
    remove();
    throw error;
  }
  return { path, remove };
}
