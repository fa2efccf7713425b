import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { constants, getPriority, setPriority } from 'node:os';
import { messageOf } from '../../../base/millrace-error';
import type { Admin } from '../../../client/api/admin';
import { ClientCore } from '../../../client/client-core';
import { hasCode } from '../../../client/client-error';
import { nodeClientHost } from '../../../platform/node-client-host';
import type { Logger } from '../../../ports/logger';
import { startConsole } from '../../../ui/server/console-server';
import { defaultEntries } from '../../connection/connect';
import { CHILD_FLAG, type ChildOrders, type ChildReport } from '../../console/child-messages';
import { explainListening } from '../../console/read-options';
import { loggerOf } from '../../shell/log-flags';
import type { Terminal } from '../../shell/terminal';
import { addressesIn, stopConsole } from './console-life';

const NICER_BY = 10;
const FIRST_ANSWER_MS = 5000;

/** The console's side of `--ui`. It starts even if it can't reach the broker, and its pages then say why. */
export async function serveForBroker(terminal: Terminal): Promise<never> {
  if (process.send === undefined) throw new Error(`${CHILD_FLAG} is only for millrace start --ui.`);
  // The system closes the channel however the broker ends.
  process.on('disconnect', () => process.exit(0));
  if (!process.connected) process.exit(0);
  yieldToBroker();
  const stop = terminal.stopSignal();
  const [{ options, clientSettings, logFlags }] = (await once(process, 'message')) as [ChildOrders];
  try {
    const logger = loggerOf(logFlags);
    const client = new ClientCore({}, [...defaultEntries(terminal), ...clientSettings], nodeClientHost(logger));
    const admin = client.admin();
    const clusterAddresses = addressesIn(clientSettings.findLast(({ name }) => name === 'bootstrap.servers')?.value);
    const running = await startConsole({ client, admin, logger }, { ...options, clusterAddresses });
    await running.warmUp();
    await report({ url: running.url, port: running.port });
    void warnIfUnreachable(admin, logger);
    if (!stop.aborted) await once(stop, 'abort');
    await stopConsole(running, client);
  } catch (error) {
    await report({ problem: messageOf(explainListening(error, options, '--ui-')) });
    process.exit(1);
  }
  process.exit(0);
}

function report(message: ChildReport): Promise<unknown> {
  return new Promise((resolve) => process.send?.(message, undefined, undefined, resolve));
}

async function warnIfUnreachable(admin: Admin, logger: Logger): Promise<void> {
  try {
    await admin.describeCluster({ timeoutMs: FIRST_ANSWER_MS });
  } catch (error) {
    if (hasCode(error, 'CLOSED')) return;
    const advice = 'Settings for TLS and SASL go in the file of --ui-command-config';
    logger.warn(`The console can't reach its broker. ${advice}`, { error: messageOf(error) });
  }
}

/** On Linux a priority is a thread's, and the threads that collect garbage are already running. */
function yieldToBroker(): void {
  const priority = Math.min(getPriority() + NICER_BY, constants.priority.PRIORITY_LOW);
  try {
    setPriority(priority);
    if (process.platform !== 'linux') return;
    for (const thread of readdirSync('/proc/self/task')) setPriority(Number(thread), priority);
  } catch {
    // A sandbox may forbid it. The console then competes as any other process does.
  }
}
