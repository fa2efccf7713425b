import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { bundle, PROJECT_ROOT } from './bundle';

const dist = join(PROJECT_ROOT, 'dist');

// `npm start` builds on every run, and loading TypeScript would be most of that wait.
if (!process.argv.includes('--no-declarations')) {
  rmSync(dist, { recursive: true, force: true });
  const { writeDeclarations } = await import('./declarations');
  writeDeclarations(join(dist, 'types'));
}
await bundle(dist);
