import { cachedFolder } from './cache';
import { run } from './program';

/** Maven ends before the optimising compiler has paid for itself. */
const env = { MAVEN_OPTS: `-XX:TieredStopAtLevel=1 ${process.env.MAVEN_OPTS ?? ''}` };

/** A folder with the jars that the POM names, and all that they need. */
export function jarFolder(name: string, pom: string): Promise<string> {
  return cachedFolder(name, [pom], (folder) =>
    run('mvn', ['-B', '-q', '-f', pom, 'dependency:copy-dependencies', `-DoutputDirectory=${folder}`], { env }),
  );
}
