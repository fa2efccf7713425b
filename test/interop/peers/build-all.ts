// A test builds a peer on first use, and tests that ask at once each do all the work. This builds each just once.
import { goProgram, JAVA_BUILDS, pythonWithClient } from './client-programs';
import { quickKafkaFlags } from './kafka';
import { zooKeeperJarFolder } from './zookeeper';

/** The builds of one toolchain share its downloads. */
async function inTurn(...builds: (() => Promise<unknown>)[]): Promise<void> {
  for (const build of builds) await build();
}

await Promise.all([
  inTurn(...JAVA_BUILDS, zooKeeperJarFolder, quickKafkaFlags),
  inTurn(...['driver', 'transactions'].map((name) => () => goProgram(name))),
  pythonWithClient(),
]);
