import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cachedFolder } from './cache';
import { filesIn } from './files-in';
import { run } from './program';

/** Each JVM numbers the classes of its list, which only those of custom class loaders need. They are left out. */
async function mergedClassList(lists: readonly string[]): Promise<string> {
  const texts = await Promise.all(lists.map((list) => readFile(list, 'utf8')));
  const lines = texts.flatMap((text) => text.split('\n')).filter((line) => line !== '' && !line.includes(' source: '));
  return [...new Set(lines.map((line) => line.replace(/ id: \d+$/, ''))), ''].join('\n');
}

/**
 * The flags with which a JVM maps its classes from an archive, parsed and verified already. The archive has what the
 * JVMs of `rehearse` load. A JVM whose class path doesn't begin with `jars`, or that is of another JDK, starts without it.
 */
export async function classArchiveFlags(
  name: string,
  pom: string,
  jars: string,
  rehearse: (jvmFlag: string) => Promise<void>,
): Promise<string[]> {
  const archiveIn = (folder: string) => `-XX:SharedArchiveFile=${join(folder, 'classes.jsa')}`;
  const built = await cachedFolder(`classes-${name}`, [pom], async (folder) => {
    await rehearse(`-XX:DumpLoadedClassList=${join(folder, '%p.list')}`);
    const lists = await filesIn(folder, '.list');
    const merged = join(folder, 'classes.txt');
    await writeFile(merged, await mergedClassList(lists));
    await run('java', ['-Xshare:dump', `-XX:SharedClassListFile=${merged}`, archiveIn(folder), '-cp', jars]);
    await Promise.all(lists.map((list) => rm(list)));
  });
  // The JVM's own warnings would go to stdout, where the drivers answer.
  return [archiveIn(built), '-Xlog:disable', '-Xlog:all=warning:stderr'];
}
