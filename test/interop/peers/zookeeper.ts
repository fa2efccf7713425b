import { rmSync } from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { atExit } from './at-exit';
import { cachedFolder, PEERS_FOLDER } from './cache';
import { freePort, LOOPBACK } from './loopback';
import { Program, run } from './program';

const POM = join(PEERS_FOLDER, 'zookeeper', 'pom.xml');
const START_TIMEOUT_MS = 120_000;
const JVM_FLAGS = [
  '-Xmx128m',
  '-XX:+UseSerialGC',
  '-XX:TieredStopAtLevel=1',
  '-Dzookeeper.jmx.log4j.disable=true',
  '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
];
const SETTINGS = [
  `clientPortAddress=${LOOPBACK}`,
  'admin.enableServer=false',
  'tickTime=200',
  'initLimit=100',
  'syncLimit=50',
  'maxSessionTimeout=60000',
  'maxClientCnxns=0',
  'preAllocSize=1024',
];

/** 'standalone', 'leader' or 'follower'. Undefined while the server doesn't serve. */
export function modeOf(port: number): Promise<string | undefined> {
  return new Promise((resolve) => {
    let reply = '';
    const socket = connect(port, LOOPBACK, () => socket.write('srvr'));
    socket.setTimeout(5000, () => socket.destroy());
    socket.on('data', (chunk) => (reply += chunk.toString()));
    socket.on('error', () => undefined).on('close', () => resolve(/^Mode: (\w+)/m.exec(reply)?.[1]));
  });
}

export interface ZooKeeperEnsemble {
  readonly servers: readonly { readonly port: number; readonly program: Program }[];
  /** Kills the servers and removes their data. */
  close(): Promise<void>;
}

/** Apache ZooKeeper, each server in a process of its own. Resolves once all serve. A failure leaves nothing behind. */
export async function startZooKeeper(serverCount = 1): Promise<ZooKeeperEnsemble> {
  const jars = await cachedFolder('zookeeper', [POM], (folder) =>
    run('mvn', ['-B', '-q', '-f', POM, 'dependency:copy-dependencies', `-DoutputDirectory=${folder}`]),
  );
  const ports = new Set<number>();
  while (ports.size < 3 * serverCount) ports.add(await freePort());
  const members = Array.from({ length: serverCount }, (_, index) => {
    const [port, quorumPort, electionPort] = [...ports].slice(3 * index) as [number, number, number];
    return { id: index + 1, port, line: `server.${index + 1}=${LOOPBACK}:${quorumPort}:${electionPort}` };
  });
  const quorum = serverCount > 1 ? members.map(({ line }) => line) : [];

  const folder = await mkdtemp(join(tmpdir(), 'millrace-zookeeper-'));
  const cancelRemoval = atExit(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  const servers: { port: number; program: Program }[] = [];
  const close = async () => {
    await Promise.all(servers.map(({ program }) => program.end('SIGKILL')));
    await rm(folder, { recursive: true, force: true });
    cancelRemoval();
  };
  try {
    for (const { id, port } of members) {
      const dataFolder = join(folder, String(id));
      const settingsFile = join(dataFolder, 'zoo.cfg');
      await mkdir(dataFolder);
      await writeFile(join(dataFolder, 'myid'), String(id));
      await writeFile(settingsFile, [...SETTINGS, `dataDir=${dataFolder}`, `clientPort=${port}`, ...quorum].join('\n'));
      const main = 'org.apache.zookeeper.server.quorum.QuorumPeerMain';
      servers.push({ port, program: new Program('java', [...JVM_FLAGS, '-cp', join(jars, '*'), main, settingsFile]) });
    }
    const deadlineMs = performance.now() + START_TIMEOUT_MS;
    for (const { port, program } of servers) {
      while ((await modeOf(port)) === undefined) {
        if (performance.now() > deadlineMs) await program.end('SIGKILL');
        if (!program.isRunning) throw await program.failure();
        await delay(50);
      }
    }
    return { servers, close };
  } catch (error) {
    await close();
    throw error;
  }
}
