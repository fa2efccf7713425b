import type * as ChildProcesses from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import type { SettingEntry } from '../../base/settings/setting-table';
import type { RunningBroker } from '../../entry/broker-options';
import { readPropertiesFile } from '../../entry/properties-file';
import { loadPackage } from '../../platform/load-package';
import { STDOUT, writeLine } from '../../platform/logger';
import type { Logger } from '../../ports/logger';
import { hostAndPort } from '../../ports/network';
import { listen } from '../../ui/server/listen';
import type { LogFlags } from '../shell/log-flags';
import type { BrokerConsole } from './broker-console';
import { CHILD_FLAG, readyLine, type ChildOrders, type ChildReport } from './child-messages';
import type { ConsoleFlags } from './console-flags';
import { bundleFolder, explainListening, readConsoleOptions } from './read-options';

const FIRST_RESTART_MS = 250;
const LONGEST_RESTART_MS = 60_000;
const STOP_MS = 5000;

/** The broker's side of `--ui`: it starts the console's process, starts it again after a crash, and stops it. */
export class ConsoleProcess implements BrokerConsole {
  private child: ChildProcesses.ChildProcess | undefined;
  private restart: NodeJS.Timeout | undefined;
  private restartMs = FIRST_RESTART_MS;
  private hasBeenReady = false;
  private isClosed = false;
  private fail: (error: Error) => void = () => undefined;

  private constructor(
    private orders: ChildOrders,
    private readonly logger: Logger,
  ) {}

  static async prepare(
    flags: ConsoleFlags,
    commandConfig: string | undefined,
    { logLevel, logFormat }: LogFlags,
    logger: Logger,
  ): Promise<ConsoleProcess> {
    const options = readConsoleOptions(flags, process.env);
    const clientSettings = commandConfig === undefined ? [] : readPropertiesFile(commandConfig);
    const probe = createServer((socket) => socket.destroy());
    await listen(probe, options).catch((error: unknown) => {
      throw explainListening(error, options, flags.prefix);
    });
    await once(probe.close(), 'close');
    return new ConsoleProcess({ options, clientSettings, logFlags: { logLevel, logFormat } }, logger);
  }

  start(listeners: RunningBroker['listeners']): Promise<Error> {
    const given = this.orders.clientSettings;
    this.orders = { ...this.orders, clientSettings: [bootstrapEntry(listeners, given), ...given] };
    return new Promise((resolve) => {
      this.fail = resolve;
      this.launch();
    });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.restart);
    const { child } = this;
    if (child === undefined) return;
    const ended = new Promise((resolve) => child.once('close', resolve).once('error', resolve));
    const impatience = setTimeout(() => child.kill('SIGKILL'), STOP_MS);
    child.kill('SIGTERM');
    await ended;
    clearTimeout(impatience);
  }

  private launch(): void {
    const launchedAtMs = performance.now();
    let child: ChildProcesses.ChildProcess;
    try {
      // The broker's own flags for Node, such as a debugger's port, are not for it.
      child = (loadPackage('node:child_process') as typeof ChildProcesses).fork(
        join(bundleFolder(), 'cli.js'),
        ['ui', CHILD_FLAG],
        { execArgv: [], stdio: ['ignore', 'ignore', 'inherit', 'ipc'] },
      );
    } catch (error) {
      this.restartLater((error as Error).message);
      return;
    }
    this.child = child;
    const onEnd = (cause: string): void => {
      if (this.child !== child) return;
      this.child = undefined;
      if (this.isClosed) return;
      if (performance.now() - launchedAtMs > LONGEST_RESTART_MS) this.restartMs = FIRST_RESTART_MS;
      // Someone asked it to stop. Ctrl-C reaches both processes, in either order.
      if (['0', 'SIGINT', 'SIGTERM'].includes(cause)) this.logger.info('The console was stopped');
      else this.restartLater(cause);
    };
    // Unlike 'exit', 'close' comes after its last message.
    child.on('error', (error) => onEnd(error.message)).on('close', (code, signal) => onEnd(String(code ?? signal)));
    child.on('message', (report: ChildReport) => this.hear(report, child));
    // A failure to send also ends the process, which is dealt with above.
    child.once('spawn', () => child.send(this.orders, () => undefined));
  }

  private hear(report: ChildReport, { pid }: ChildProcesses.ChildProcess): void {
    if ('url' in report) {
      this.logger.info('Started the console', { url: report.url, pid });
      if (!this.hasBeenReady) writeLine(STDOUT, readyLine(report.url));
      this.hasBeenReady = true;
      // Open pages expect it back at the same address.
      this.orders = { ...this.orders, options: { ...this.orders.options, port: report.port, mayChangePort: false } };
    } else if (this.hasBeenReady) {
      this.logger.error("The console couldn't start again", { problem: report.problem });
    } else {
      this.isClosed = true;
      this.fail(new Error(report.problem));
    }
  }

  private restartLater(cause: string): void {
    this.logger.error('The console has ended, and will be started again', { cause, afterMs: this.restartMs });
    this.restart = setTimeout(() => this.launch(), this.restartMs);
    this.restartMs = Math.min(2 * this.restartMs, LONGEST_RESTART_MS);
  }
}

/** The listeners that are named after the client's protocol, or else like the first. The settings may name others. */
function bootstrapEntry(listeners: RunningBroker['listeners'], settings: readonly SettingEntry[]): SettingEntry {
  const protocol = settings.findLast(({ name }) => name === 'security.protocol')?.value ?? 'PLAINTEXT';
  const chosen = listeners.find(({ name }) => name === protocol.trim().toUpperCase()) ?? listeners[0];
  const addresses = listeners
    .filter(({ name }) => name === chosen?.name)
    .map(({ host, port }) => hostAndPort(host || '127.0.0.1', port));
  return { name: 'bootstrap.servers', value: addresses.join(), origin: "the broker's listeners" };
}
