// Takes a state folder's path. Writes a checkpoint, and stops dead in the middle of the next, to be killed.
import { writeSync } from 'node:fs';
import { openStateFolder } from '../../../src/platform/state/state-folder';
import { silentLogger } from '../../../src/ports/logger';

const keys = Array.from({ length: 5000 }, (_, index) => String(index).padStart(4, '0'));
const file = await (await openStateFolder(process.argv[2], silentLogger)).open('0_0', 'counts');
const writeAll = (value: string) =>
  file.write(
    keys.map((key) => [key, value]),
    value,
  );

function watch() {
  if (file.get('2000') === 'old') return void setImmediate(watch);
  writeSync(1, 'halfway\n');
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60_000);
  process.exit(1);
}

await writeAll('old');
watch();
await writeAll('new');
