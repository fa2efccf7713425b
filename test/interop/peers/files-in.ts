import { readdir } from 'node:fs/promises';
import { join } from 'node:path';

/** Their paths, in order of name. */
export async function filesIn(folder: string, ...extensions: string[]): Promise<string[]> {
  const names = (await readdir(folder)).filter((name) => extensions.some((extension) => name.endsWith(extension)));
  return names.sort().map((name) => join(folder, name));
}
