import { delimiter, join } from 'node:path';
import { cachedFolder, PEERS_FOLDER } from './cache';
import { filesIn } from './files-in';
import { JVM_LOG_FLAG, KAFKA_POM, kafkaClassPath, QUICK_JVM_FLAGS } from './kafka';
import { jarFolder } from './maven';
import { Program, run } from './program';

const GO_MODULE = join(PEERS_FOLDER, 'go');

/** Compiles the Java files in `sourceFolder` against `jars`, which `pom` pins, and gives the class path for both. */
async function javaClassPath(name: string, sourceFolder: string, pom: string, jars: string): Promise<string> {
  const sources = await filesIn(sourceFolder, '.java');
  const classes = await cachedFolder(`java-${name}`, [pom, ...sources], (folder) =>
    run('javac', ['-proc:none', '-cp', jars, '-d', folder, ...sources]),
  );
  return classes + delimiter + jars;
}

export async function startJavaDriver(bootstrapServers: string): Promise<Program> {
  const classPath = await javaClassPath('driver', join(PEERS_FOLDER, 'java'), KAFKA_POM, await kafkaClassPath());
  return new Program('java', [...QUICK_JVM_FLAGS, JVM_LOG_FLAG, '-cp', classPath, 'Driver', bootstrapServers]);
}

export async function startJavaTransactionDriver(bootstrapServers: string): Promise<Program> {
  const sourceFolder = join(PEERS_FOLDER, 'java', 'transactions');
  const classPath = await javaClassPath('transactions', sourceFolder, KAFKA_POM, await kafkaClassPath());
  const flags = [...QUICK_JVM_FLAGS, JVM_LOG_FLAG];
  return new Program('java', [...flags, '-cp', classPath, 'TransactionDriver', bootstrapServers]);
}

/** A JVM that runs Kafka's tools one after another. */
export async function startJavaToolRunner(): Promise<Program> {
  const classPath = await javaClassPath(
    'tools',
    join(PEERS_FOLDER, 'java', 'tools'),
    KAFKA_POM,
    await kafkaClassPath(),
  );
  // Kafka's scripts send the log to stderr, and log4j's default is stdout.
  return new Program('java', [...QUICK_JVM_FLAGS, '-Dlog4j2.level=OFF', '-cp', classPath, 'ToolRunner']);
}

/** The Kafka Streams application, with kafka-streams and nothing of the broker. */
export async function shopClassPath(): Promise<string> {
  const sourceFolder = join(PEERS_FOLDER, 'streams');
  const pom = join(sourceFolder, 'pom.xml');
  return javaClassPath('shop', sourceFolder, pom, join(await jarFolder('streams', pom), '*'));
}

/** A JVM that runs topologies in Kafka Streams' test driver, one after another. */
export async function startJavaStreamsDriver(stateFolder: string): Promise<Program> {
  const sourceFolder = join(PEERS_FOLDER, 'streams-driver');
  const pom = join(sourceFolder, 'pom.xml');
  const jars = join(await jarFolder('streams-driver', pom), '*');
  const classPath = await javaClassPath('streams-driver', sourceFolder, pom, jars);
  // RocksDB unpacks its library there, and a killed JVM leaves it behind.
  const flags = [...QUICK_JVM_FLAGS, '-Dfile.encoding=UTF-8', `-Djava.io.tmpdir=${stateFolder}`];
  return new Program('java', [...flags, '-cp', classPath, 'StreamsDriver', stateFolder]);
}

/** The interpreter of a virtual environment that has confluent-kafka. */
async function pythonWithClient(): Promise<string> {
  const requirements = join(PEERS_FOLDER, 'python', 'requirements.txt');
  const pythonIn = (folder: string) => join(folder, 'bin', 'python');
  return pythonIn(
    await cachedFolder('python', [requirements], async (folder) => {
      await run('python3', ['-m', 'venv', folder]);
      await run(pythonIn(folder), ['-m', 'pip', 'install', '--quiet', '--only-binary=:all:', '-r', requirements]);
    }),
  );
}

export async function startPythonDriver(bootstrapServers: string, script = 'driver.py'): Promise<Program> {
  return new Program(await pythonWithClient(), [join(PEERS_FOLDER, 'python', script), bootstrapServers]);
}

/** Builds the Go files in `sourceFolder` against the pinned franz-go, and gives the executable's path. */
export async function goProgram(name: string, sourceFolder = join(GO_MODULE, name)): Promise<string> {
  const sources = await filesIn(sourceFolder, '.go');
  const built = await cachedFolder(`go-${name}`, [join(GO_MODULE, 'go.mod'), ...sources], (folder) =>
    run('go', ['build', '-o', join(folder, name), ...sources], { cwd: GO_MODULE, env: { CGO_ENABLED: '0' } }),
  );
  return join(built, name);
}
