import { rmSync } from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { atExit } from './at-exit';
import { PEERS_FOLDER } from './cache';
import { freePort, LOOPBACK } from './loopback';
import { jarFolder } from './maven';
import { Program } from './program';

/** ZooKeeper ends sessions on a tick, so one may outlive its timeout by this much. */
export const TICK_TIME_MS = 200;

const POM = join(PEERS_FOLDER, 'zookeeper', 'pom.xml');
const START_TIMEOUT_MS = 120_000;
const JVM_FLAGS = [
  '-Xmx512m',
  '-XX:+UseSerialGC',
  '-XX:TieredStopAtLevel=1',
  '-Dzookeeper.jmx.log4j.disable=true',
  '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
];
const SETTINGS = [
  `clientPortAddress=${LOOPBACK}`,
  'admin.enableServer=false',
  `tickTime=${TICK_TIME_MS}`,
  'initLimit=100',
  'syncLimit=50',
  'maxSessionTimeout=60000',
  'maxClientCnxns=0',
  'preAllocSize=1024',
];

export const zooKeeperJarFolder = (): Promise<string> => jarFolder('zookeeper', POM);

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

/** One server. It keeps its ports and its data over restarts. */
export class ZooKeeperServer {
  program: Program;
  #isClosed = false;

  constructor(
    readonly port: number,
    private readonly spawn: () => Program,
  ) {
    this.program = spawn();
  }

  /** A member of an ensemble serves only while most of them run. */
  async whenServing(): Promise<void> {
    const deadlineMs = performance.now() + START_TIMEOUT_MS;
    while ((await modeOf(this.port)) === undefined) {
      if (performance.now() > deadlineMs) await this.kill();
      if (!this.program.isRunning) throw await this.program.failure();
      await delay(50);
    }
  }

  async kill(): Promise<void> {
    await this.program.end('SIGKILL');
  }

  /** After a kill. */
  start(): Promise<void> {
    // A test that has timed out runs on, and nothing would end what it starts.
    if (this.#isClosed) throw new Error('The ZooKeeper server is closed.');
    this.program = this.spawn();
    return this.whenServing();
  }

  pause(): void {
    this.program.child.kill('SIGSTOP');
  }

  resume(): void {
    this.program.child.kill('SIGCONT');
  }

  close(): Promise<void> {
    this.#isClosed = true;
    return this.kill();
  }
}

export interface ZooKeeperEnsemble {
  readonly servers: readonly ZooKeeperServer[];
  /** Until all first served. */
  readonly startTimeMs: number;
  /** Kills the servers and removes their data. */
  close(): Promise<void>;
}

export const connectString = (servers: readonly { port: number }[], chroot: string): string =>
  servers.map(({ port }) => `${LOOPBACK}:${port}`).join() + chroot;

/** Apache ZooKeeper, each server in a process of its own. Resolves once all serve. A failure leaves nothing behind. */
export async function startZooKeeper(serverCount = 1): Promise<ZooKeeperEnsemble> {
  const jars = await zooKeeperJarFolder();
  const ports = new Set<number>();
  while (ports.size < 3 * serverCount) ports.add(await freePort());
  const members = Array.from({ length: serverCount }, (_, index) => {
    const [port, quorumPort, electionPort] = [...ports].slice(3 * index) as [number, number, number];
    return { id: index + 1, port, line: `server.${index + 1}=${LOOPBACK}:${quorumPort}:${electionPort}` };
  });
  const quorum = serverCount > 1 ? members.map(({ line }) => line) : [];

  const folder = await mkdtemp(join(tmpdir(), 'millrace-zookeeper-'));
  const cancelRemoval = atExit(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  const servers: ZooKeeperServer[] = [];
  const close = async () => {
    await Promise.all(servers.map((server) => server.close()));
    await rm(folder, { recursive: true, force: true });
    cancelRemoval();
  };
  const startedAtMs = performance.now();
  try {
    for (const { id, port } of members) {
      const dataFolder = join(folder, String(id));
      const settingsFile = join(dataFolder, 'zoo.cfg');
      await mkdir(dataFolder);
      await writeFile(join(dataFolder, 'myid'), String(id));
      await writeFile(settingsFile, [...SETTINGS, `dataDir=${dataFolder}`, `clientPort=${port}`, ...quorum].join('\n'));
      const main = 'org.apache.zookeeper.server.quorum.QuorumPeerMain';
      const args = [...JVM_FLAGS, '-cp', join(jars, '*'), main, settingsFile];
      servers.push(new ZooKeeperServer(port, () => new Program('java', args)));
    }
    for (const server of servers) await server.whenServing();
    return { servers, startTimeMs: performance.now() - startedAtMs, close };
  } catch (error) {
    await close();
    throw error;
  }
}
