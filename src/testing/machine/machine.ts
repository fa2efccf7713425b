import { required } from '../../base/assert';
import type { SettingEntry } from '../../base/settings/setting-table';
import type { BrokerSettings } from '../../broker/settings/broker-settings';
import { launchBroker, type LaunchedBroker } from '../../entry/launch-broker';
import type { ClusterImage } from '../../metadata/cluster-image';
import { MemoryDisk } from '../../platform/disk/memory-disk';
import { nodeHost } from '../../platform/node-host';
import type { Host } from '../../ports/host';
import type { LogFields, Logger } from '../../ports/logger';
import type { MetadataStore } from '../../ports/metadata-store';
import type { RequestFaults } from '../faults/request-faults';
import { Cable } from './cable';
import type { HeldPort } from './held-port';
import { MountedDisk } from './mounted-disk';
import { StoreLink } from './store-link';
import { TestClock, type Lead } from './test-clock';

/** What each broker of a cluster in memory can store. Then its disk is full. */
const MEMORY_DISK_BYTES = 512 * 1024 * 1024;

interface MachineParts {
  readonly id: number;
  readonly settings: readonly SettingEntry[];
  readonly logger: Logger;
  readonly store: MetadataStore;
  readonly brokerCount: number;
  readonly isInMemory: boolean;
  readonly lead: Lead;
  readonly faults: RequestFaults;
  /** Ends a start that waits for the others. */
  readonly signal: AbortSignal;
}

/** What a broker has from its start to its stop or crash. */
interface Run {
  readonly clock: TestClock;
  readonly expiryClock: TestClock;
  readonly storeLink: StoreLink;
  cable?: Cable;
  disk?: MountedDisk;
  broker?: LaunchedBroker;
}

/** A broker's disk and ports, which outlast its runs. Its owner makes one call at a time. */
export class Machine {
  readonly id: number;
  state: 'down' | 'running' | 'isolated' = 'down';
  /** In the order of the listeners. */
  private readonly heldPorts: HeldPort[] = [];
  private hardware: Host | undefined;
  private run: Run | undefined;

  constructor(private readonly parts: MachineParts) {
    this.id = parts.id;
  }

  /** For the test's clients. */
  get port(): number {
    return this.heldPorts[0]?.port ?? 0;
  }

  /** For the kit and the other brokers. */
  get kitPort(): number {
    return this.heldPorts.at(-1)?.port ?? 0;
  }

  /** Unless it is down. */
  get broker(): LaunchedBroker {
    return required(this.run?.broker, 'the running broker');
  }

  get image(): ClusterImage {
    return this.broker.image;
  }

  async start(): Promise<void> {
    const { id, settings, store, brokerCount, lead, faults, signal } = this.parts;
    const run: Run = {
      clock: new TestClock(lead),
      expiryClock: new TestClock(lead, lead),
      storeLink: new StoreLink(store),
    };
    const logger = this.loggerDuring(run);
    this.run = run;
    try {
      run.broker = await launchBroker(settings, logger, { store: run.storeLink, brokerCount }, signal, {
        expiryClock: run.expiryClock,
        wrapRoute: (route) => faults.wrap(route, id, run.clock),
        hostFor: (read) => {
          const hardware = (this.hardware ??= this.hardwareFor(read));
          run.cable = new Cable(hardware.network, this.heldPorts);
          run.disk = new MountedDisk(hardware.disk);
          return { ...hardware, clock: run.clock, network: run.cable, disk: run.disk, logger };
        },
      });
    } catch (error) {
      await this.crash();
      throw error;
    }
    this.state = 'running';
  }

  async stop(options: { handOver: boolean }): Promise<void> {
    try {
      await this.run?.broker?.stop(options);
    } finally {
      await this.crash();
    }
  }

  /** The broker isn't told. With no timer, socket, file or session left, nothing more happens in it. */
  async crash(): Promise<void> {
    const { run } = this;
    if (run === undefined) return;
    this.run = undefined;
    this.state = 'down';
    run.clock.stop();
    run.expiryClock.stop();
    run.cable?.end();
    await Promise.all([run.disk?.unmount(), run.storeLink.cut()]);
  }

  async isolate(): Promise<void> {
    this.state = 'isolated';
    this.run?.cable?.cut();
    await this.run?.storeLink.cut();
  }

  reconnect(): void {
    this.state = 'running';
    this.run?.cable?.mend();
    this.run?.storeLink.mend();
  }

  /** Call it when the lead has grown. Says whether any timer was due. */
  catchUp(): boolean {
    return this.run?.expiryClock.catchUp() ?? false;
  }

  /** Frees the ports. The broker must be down. */
  async close(): Promise<void> {
    await Promise.all(this.heldPorts.map((port) => port.close()));
  }

  private hardwareFor(settings: BrokerSettings): Host {
    const { logger, brokerCount, isInMemory, lead } = this.parts;
    // Files reach the sockets through `MountedDisk`, so sendfile can't serve them anyway.
    const wantsSystemCalls = settings.socketSendBufferBytes !== -1 || settings.socketReceiveBufferBytes !== -1;
    const host = nodeHost({
      logger,
      dataPath: settings.millraceDataPath,
      wantsSystemCalls,
      brokersInProcess: brokerCount,
    });
    return isInMemory ? { ...host, disk: new MemoryDisk(new TestClock(lead), MEMORY_DISK_BYTES) } : host;
  }

  private loggerDuring(run: Run): Logger {
    const at = (level: keyof Logger) => (message: string, fields?: LogFields) => {
      if (this.run === run) this.parts.logger[level](message, fields);
    };
    return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
  }
}
