import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

export const CONSOLE_ASSETS = ['console.js', 'console.css'];

/** Writes the console's browser app, and the licences of the packages that went into it. */
export async function bundleConsole(projectRoot: string, folder: string): Promise<void> {
  const { metafile } = await build({
    absWorkingDir: projectRoot,
    entryPoints: { console: 'src/ui/web/main.tsx' },
    outdir: folder,
    bundle: true,
    minify: true,
    metafile: true,
    platform: 'browser',
    jsx: 'automatic',
    jsxImportSource: 'preact',
    target: 'es2022',
    logLevel: 'warning',
  });
  const packages = new Set(Object.keys(metafile.inputs).flatMap((path) => /^.*node_modules\/[^/]+/.exec(path) ?? []));
  const licences = [...packages].map((path) => `# ${path.split('/').at(-1)}\n\n${licenceIn(join(projectRoot, path))}`);
  writeFileSync(join(folder, 'console.LICENSES.md'), licences.join('\n'));
}

function licenceIn(folder: string): string {
  const file = readdirSync(folder).find((name) => /^licen[sc]e/i.test(name));
  if (file === undefined) throw new Error(`${folder} has no licence file to ship with the console.`);
  return readFileSync(join(folder, file), 'utf8');
}
