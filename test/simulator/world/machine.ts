import { MillraceError } from '../../../src/base/millrace-error';
import { Broker } from '../../../src/broker/broker';
import type { BrokerSettings } from '../../../src/broker/settings/broker-settings';
import { crc32c } from '../../../src/platform/checksum';
import { systemCompression } from '../../../src/platform/compression/compression';
import { systemCrypto } from '../../../src/platform/crypto';
import { systemJwt } from '../../../src/platform/jwt/jwt';
import { systemTls } from '../../../src/platform/tls/system-tls';
import { systemWeb } from '../../../src/platform/web';
import { systemRegularExpressions } from '../../../src/platform/regular-expressions';
import type { Address } from '../../../src/ports/network';
import { brokerSettings } from '../../support/broker-settings';
import { FakeDisk, type DiskOperation } from '../../support/fake-disk';
import type { Chance } from './chance';
import { slowDisk } from './disk';
import { FIRST_WALL_TIME_MS, Process, type Ending } from './process';
import { Signal } from './signal';
import { StoreClient } from './store-client';
import type { World } from './world';

export const DATA_FOLDER = '/data';
const RETRY_START_MS = 500;

interface Run {
  readonly process: Process;
  readonly store: StoreClient;
  /** From the end of its start until it is told to stop. */
  broker?: Broker;
}

/** A broker's host: a disk, and one process after another. */
export class Machine {
  readonly name: string;
  readonly address: Address;
  /** Before the operation takes effect. */
  readonly diskUsed = new Signal<[operation: DiskOperation, path: string]>();
  /** The write is on its way. */
  readonly storeWriteSent = new Signal();
  readonly started = new Signal();
  readonly restored = new Signal();
  disk: FakeDisk;
  /** From a loss of data until the broker has started again. Nobody else can know of the loss before that. */
  hasUntoldLoss = false;
  /** From an injected disk error until the process ends. */
  hasFailingDisk = false;
  run: Run | undefined;
  private skewMs = 0;
  private readonly settings: BrokerSettings;

  constructor(
    readonly id: number,
    private readonly world: World,
    private readonly chance: Chance,
  ) {
    this.name = `broker-${id}`;
    this.address = { host: this.name, port: 9092 };
    this.disk = this.emptyDisk();
    this.settings = brokerSettings({
      ...world.plan.settings,
      'broker.id': id,
      'log.dirs': DATA_FOLDER,
      listeners: `PLAINTEXT://${this.address.host}:${this.address.port}`,
    });
  }

  get isServing() {
    return this.run?.broker !== undefined;
  }

  /** Does nothing while a process runs. As under a service supervisor, a start that fails is tried again. */
  start() {
    if (this.run) return;
    const { timeline, links, store: server, plan, trace } = this.world;
    const process = new Process(this.name, timeline);
    process.skewMs = this.skewMs;
    const onWriteSent = () => process.isAlive && this.storeWriteSent.emit();
    const store = new StoreClient({ process, server, links, sessionTimeoutMs: plan.sessionTimeoutMs, onWriteSent });
    const run: Run = (this.run = { process, store });
    trace.note(this.name, 'starts');
    void Broker.start(this.settings, this.hostFor(process), { store }).then(
      (broker) => process.isAlive && this.serve(run, broker),
      (error: unknown) => process.isAlive && this.retryStart(error),
    );
  }

  /** Resolves once the process is gone, whether or not it got to the end of its shutdown. */
  stop() {
    const run = this.run!;
    const broker = run.broker!;
    run.broker = undefined;
    run.process.deliver(async () => {
      await broker.close();
      await run.store.close();
      if (!run.process.isAlive) return;
      this.world.trace.note(this.name, 'has stopped');
      this.kill();
    });
    return new Promise((resolve) => run.process.onEnd(resolve));
  }

  kill() {
    this.endWith('exit', this.disk.afterKill());
  }

  /** What wasn't synced is gone, or torn. */
  losePower() {
    this.hasUntoldLoss = true;
    this.endWith('power', this.disk.afterPowerLoss(this.chance.oneIn(2) ? this.chance : undefined));
  }

  /** Ends the process, and removes the whole data folder or one partition's. */
  wipe(folder = DATA_FOLDER) {
    this.hasUntoldLoss = true;
    const disk = this.disk.afterKill();
    if (disk.exists(folder)) disk.erase(folder);
    this.endWith('exit', disk);
  }

  /** Ends the process, and cuts a file short as a failing disk might. */
  damage(path: string, keptBytes: number) {
    this.hasUntoldLoss = true;
    const disk = this.disk.afterKill();
    disk.put(path, disk.contentOf(path).subarray(0, keptBytes));
    this.endWith('exit', disk);
  }

  /** Ends the process, and puts back a copy of the disk from an earlier time. */
  restore(backup: FakeDisk) {
    this.hasUntoldLoss = true;
    backup.capacityBytes = this.disk.capacityBytes;
    this.endWith('exit', backup);
    this.restored.emit();
  }

  /** The next such operation on a segment fails. */
  failDisk(operation: DiskOperation) {
    this.hasFailingDisk = true;
    this.disk.fail({ operation, path: /\.(log|swap)$/ });
  }

  setSkew(skewMs: number) {
    this.skewMs = skewMs;
    this.world.largestSkewMs = Math.max(this.world.largestSkewMs, Math.abs(skewMs));
    if (this.run) this.run.process.skewMs = skewMs;
  }

  /** The disk is a copy, so that what a dead process still does to its own has no effect. */
  private endWith(ending: Ending, disk: FakeDisk) {
    const process = this.run?.process;
    this.run = undefined;
    this.hasFailingDisk = false;
    this.disk = disk;
    process?.end(ending);
  }

  private serve(run: Run, broker: Broker) {
    run.broker = broker;
    void broker.failure.then(({ message }) => {
      if (run.process.isAlive) this.world.verdict.fail('no unexpected error', `${this.name} gave up: ${message}`);
    });
    this.hasUntoldLoss = false;
    this.world.trace.note(this.name, 'serves');
    this.started.emit();
  }

  private retryStart(error: unknown) {
    if (!(error instanceof MillraceError)) throw error;
    this.world.trace.note(this.name, `failed to start: ${error.message}`);
    this.world.trace.count(`failed start: ${error.code}`);
    this.kill();
    this.world.timeline.after(RETRY_START_MS, () => this.start());
  }

  private emptyDisk() {
    const disk = new FakeDisk({ nowMs: () => FIRST_WALL_TIME_MS + Math.floor(this.world.timeline.nowMs) });
    disk.cached = this.world.plan.isDiskCached;
    return disk;
  }

  private hostFor(process: Process) {
    const { network, plan, trace } = this.world;
    this.disk.onOperation = (operation, path) => process.isAlive && this.diskUsed.emit(operation, path);
    const random = this.chance.fork();
    return {
      clock: process,
      random,
      disk: slowDisk(this.disk, process, () => this.chance.spread(1, plan.maxDiskLatencyMs)),
      network: network.portFor(process),
      compression: systemCompression,
      crc32c,
      regularExpressions: systemRegularExpressions,
      crypto: { ...systemCrypto, secretBytes: (count: number) => random.bytes(count) },
      tls: systemTls,
      jwt: systemJwt,
      web: systemWeb,
      logger: trace.loggerFor(this.name, () => process.isAlive),
    };
  }
}
