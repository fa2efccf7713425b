import { delimiter, join } from 'node:path';
import { cachedFolder, PEERS_FOLDER } from './cache';
import { filesIn } from './files-in';
import { JVM_LOG_FLAG, KAFKA_POM, kafkaClassPath, QUICK_JVM_FLAGS, quickKafkaFlags } from './kafka';
import { jarFolder } from './maven';
import { Program, run } from './program';

const GO_MODULE = join(PEERS_FOLDER, 'go');

/** Compiles the Java files in `sourceFolder` against `jars`, which `pom` pins, and gives the class path for both. */
async function javaClassPath(name: string, sourceFolder: string, pom: string, jars: string): Promise<string> {
  const sources = await filesIn(sourceFolder, '.java');
  const classes = await cachedFolder(`java-${name}`, [pom, ...sources], (folder) =>
    run('javac', [...QUICK_JVM_FLAGS.map((flag) => `-J${flag}`), '-proc:none', '-cp', jars, '-d', folder, ...sources]),
  );
  // A class archive serves only a class path that begins with its jars.
  return jars + delimiter + classes;
}

async function besideKafka(name: string, subfolder = ''): Promise<string> {
  return javaClassPath(name, join(PEERS_FOLDER, 'java', subfolder), KAFKA_POM, await kafkaClassPath());
}

const driverClassPath = () => besideKafka('driver');
const transactionsClassPath = () => besideKafka('transactions', 'transactions');
const toolsClassPath = () => besideKafka('tools', 'tools');

export async function startJavaDriver(bootstrapServers: string): Promise<Program> {
  const flags = [...(await quickKafkaFlags()), JVM_LOG_FLAG];
  return new Program('java', [...flags, '-cp', await driverClassPath(), 'Driver', bootstrapServers]);
}

export async function startJavaTransactionDriver(bootstrapServers: string): Promise<Program> {
  const flags = [...(await quickKafkaFlags()), JVM_LOG_FLAG];
  return new Program('java', [...flags, '-cp', await transactionsClassPath(), 'TransactionDriver', bootstrapServers]);
}

/** A JVM that runs Kafka's tools one after another. */
export async function startJavaToolRunner(): Promise<Program> {
  // Kafka's scripts send the log to stderr, and log4j's default is stdout.
  const flags = [...(await quickKafkaFlags()), '-Dlog4j2.level=OFF'];
  return new Program('java', [...flags, '-cp', await toolsClassPath(), 'ToolRunner']);
}

/** The Kafka Streams application, with kafka-streams and nothing of the broker. */
export async function shopClassPath(): Promise<string> {
  const sourceFolder = join(PEERS_FOLDER, 'streams');
  const pom = join(sourceFolder, 'pom.xml');
  return javaClassPath('shop', sourceFolder, pom, join(await jarFolder('streams', pom), '*'));
}

async function streamsDriverClassPath(): Promise<string> {
  const sourceFolder = join(PEERS_FOLDER, 'streams-driver');
  const pom = join(sourceFolder, 'pom.xml');
  const jars = join(await jarFolder('streams-driver', pom), '*');
  return javaClassPath('streams-driver', sourceFolder, pom, jars);
}

/** A JVM that runs topologies in Kafka Streams' test driver, one after another. */
export async function startJavaStreamsDriver(stateFolder: string): Promise<Program> {
  const classPath = await streamsDriverClassPath();
  // RocksDB unpacks its library there, and a killed JVM leaves it behind.
  const flags = [...QUICK_JVM_FLAGS, '-Dfile.encoding=UTF-8', `-Djava.io.tmpdir=${stateFolder}`];
  return new Program('java', [...flags, '-cp', classPath, 'StreamsDriver', stateFolder]);
}

/** The interpreter of a virtual environment that has confluent-kafka. */
export async function pythonWithClient(): Promise<string> {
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

export const JAVA_BUILDS = [
  driverClassPath,
  transactionsClassPath,
  toolsClassPath,
  shopClassPath,
  streamsDriverClassPath,
];
