import { delimiter, join } from 'node:path';
import { cachedFolder, PEERS_FOLDER } from './cache';
import { filesIn } from './files-in';
import { JVM_LOG_FLAG, KAFKA_POM, kafkaClassPath, QUICK_JVM_FLAGS } from './kafka';
import { Program, run } from './program';

const GO_MODULE = join(PEERS_FOLDER, 'go');

async function javaDriverClassPath(): Promise<string> {
  const kafka = await kafkaClassPath();
  const sources = await filesIn(join(PEERS_FOLDER, 'java'), '.java');
  const classes = await cachedFolder('java-driver', [KAFKA_POM, ...sources], (folder) =>
    run('javac', ['-proc:none', '-cp', kafka, '-d', folder, ...sources]),
  );
  return classes + delimiter + kafka;
}

export async function startJavaDriver(bootstrapServers: string): Promise<Program> {
  const classPath = await javaDriverClassPath();
  return new Program('java', [...QUICK_JVM_FLAGS, JVM_LOG_FLAG, '-cp', classPath, 'Driver', bootstrapServers]);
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

export async function startPythonDriver(bootstrapServers: string): Promise<Program> {
  return new Program(await pythonWithClient(), [join(PEERS_FOLDER, 'python', 'driver.py'), bootstrapServers]);
}

/** Builds the Go files in `sourceFolder` against the pinned franz-go, and gives the executable's path. */
export async function goProgram(name: string, sourceFolder = join(GO_MODULE, name)): Promise<string> {
  const sources = await filesIn(sourceFolder, '.go');
  const built = await cachedFolder(`go-${name}`, [join(GO_MODULE, 'go.mod'), ...sources], (folder) =>
    run('go', ['build', '-o', join(folder, name), ...sources], { cwd: GO_MODULE, env: { CGO_ENABLED: '0' } }),
  );
  return join(built, name);
}
