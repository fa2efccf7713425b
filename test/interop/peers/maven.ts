import { cachedFolder } from './cache';
import { run } from './program';

/** A folder with the jars that the POM names, and all that they need. */
export function jarFolder(name: string, pom: string): Promise<string> {
  return cachedFolder(name, [pom], (folder) =>
    run('mvn', ['-B', '-q', '-f', pom, 'dependency:copy-dependencies', `-DoutputDirectory=${folder}`]),
  );
}
