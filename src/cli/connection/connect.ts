import { messageOf } from '../../base/millrace-error';
import type { SettingEntry } from '../../base/settings/setting-table';
import type { Admin } from '../../client/api/admin';
import type { ClusterDescription } from '../../client/api/admin-cluster';
import type { Client } from '../../client/api/client';
import { ClientCore } from '../../client/client-core';
import { hasCode } from '../../client/client-error';
import { readPropertiesFile } from '../../entry/properties-file';
import { nodeClientHost } from '../../platform/node-client-host';
import type { Logger } from '../../ports/logger';
import { hostAndPort } from '../../ports/network';
import type { Terminal } from '../shell/terminal';
import { BOOTSTRAP_VARIABLE, DEFAULT_BOOTSTRAP_SERVER, type ConnectionFlags } from './connection-flags';

const SETUP_TIMEOUT = 'socket.connection.setup.timeout.ms';

/** Someone is waiting, so these are shorter than the client's own. */
const TOOL_DEFAULTS = { [SETUP_TIMEOUT]: '5000', 'default.api.timeout.ms': '15000' };

export interface Connection {
  readonly client: Client;
  readonly admin: Admin;
  /** As it was on connecting. */
  readonly cluster: ClusterDescription;
  /** The last value given for a client setting, by its dotted name. */
  readonly setting: (name: string) => string | undefined;
  /** Rejects if no broker answers any more. To a consumer, a frozen broker looks like a topic that has run dry. */
  readonly checkAlive: () => Promise<unknown>;
}

/** What a tool does once its flags are checked and a broker has answered. */
export type Work = (connection: Connection) => Promise<void>;

interface ToolSettings {
  /** The tool's own, by dotted name. The user's win. */
  readonly defaults?: Readonly<Record<string, string>>;
  /** From the command line. They win over `--command-config`. */
  readonly overrides?: readonly SettingEntry[];
  /** For a command that keeps a log. By default, the client's warnings go to the terminal. */
  readonly logger?: Logger;
}

/** Runs `work` once a broker has answered, and then closes the client with all that it made. */
export async function withConnection<Result>(
  flags: ConnectionFlags,
  terminal: Terminal,
  work: (connection: Connection) => Promise<Result>,
  toolSettings: ToolSettings = {},
): Promise<Result> {
  const entries = settingsOf(flags, terminal, toolSettings);
  const setting = (name: string): string | undefined => entries.findLast((entry) => entry.name === name)?.value;
  if (flags.zookeeper !== undefined) {
    const { findBrokers } = await import('./zookeeper-discovery');
    const choice = { listener: flags.listener, protocol: setting('security.protocol')?.trim() ?? 'PLAINTEXT' };
    entries.push(bootstrapEntry('--zookeeper', await findBrokers(flags.zookeeper, choice, terminal)));
  } else if (flags.listener !== undefined) {
    throw new Error("--listener goes with --zookeeper. Give that listener's port to --bootstrap-server.");
  }
  const client = new ClientCore({}, entries, nodeClientHost(toolSettings.logger ?? terminal.logger));
  try {
    const timeoutMs = Number(setting(SETUP_TIMEOUT));
    const admin = client.admin();
    const checkAlive = (): Promise<ClusterDescription> => reach(admin, timeoutMs, setting('bootstrap.servers') ?? '');
    const cluster = await checkAlive();
    await reachAdvertised(client, cluster, timeoutMs);
    return await work({ client, admin, cluster, setting, checkAlive });
  } finally {
    await client.close();
  }
}

function bootstrapEntry(origin: string, value: string): SettingEntry {
  return { name: 'bootstrap.servers', value, origin };
}

export function defaultEntries(terminal: Terminal, ofTool: ToolSettings['defaults'] = {}): SettingEntry[] {
  const defaults = { ...TOOL_DEFAULTS, 'client.id': `millrace-${terminal.args[0] ?? 'tool'}`, ...ofTool };
  return Object.entries(defaults).map(([name, value]) => ({ name, value, origin: "the tool's defaults" }));
}

/** A later one wins. */
function settingsOf(flags: ConnectionFlags, terminal: Terminal, tool: ToolSettings): SettingEntry[] {
  const entries = [
    ...defaultEntries(terminal, tool.defaults),
    ...(flags.commandConfig === undefined ? [] : readPropertiesFile(flags.commandConfig)),
    ...(tool.overrides ?? []),
  ];
  if (flags.bootstrapServer !== undefined) entries.push(bootstrapEntry('--bootstrap-server', flags.bootstrapServer));
  if (flags.zookeeper === undefined && !entries.some(({ name }) => name === 'bootstrap.servers')) {
    entries.push(
      bootstrapEntry(BOOTSTRAP_VARIABLE, terminal.streams.env[BOOTSTRAP_VARIABLE] || DEFAULT_BOOTSTRAP_SERVER),
    );
  }
  return entries;
}

async function reach(admin: Admin, timeoutMs: number, addresses: string): Promise<ClusterDescription> {
  return admin.describeCluster({ timeoutMs }).catch((error: unknown) => {
    const advice = messageOf(error).includes('security.protocol')
      ? 'Settings for TLS and SASL go in the file of --command-config.'
      : 'Check that one is running there, or name another with --bootstrap-server.';
    throw unanswered(error, `No broker answered at ${addresses} within ${timeoutMs} ms`, advice);
  });
}

/** Brokers behind NAT or in containers often advertise what can't be reached, and every later request would wait in vain. */
async function reachAdvertised(client: Client, { brokers }: ClusterDescription, timeoutMs: number): Promise<void> {
  const bootstrapServers = brokers.map(({ host, port }) => hostAndPort(host, port));
  const admin = client.admin({ bootstrapServers });
  try {
    await admin.describeCluster({ timeoutMs });
  } catch (error) {
    const problem = `The brokers advertise ${bootstrapServers.join(',')}, where none answered within ${timeoutMs} ms`;
    throw unanswered(error, problem, 'Check their advertised.listeners.');
  } finally {
    await admin.close();
  }
}

function unanswered(error: unknown, problem: string, advice: string): unknown {
  if (!hasCode(error, 'TIMED_OUT')) return error;
  const reason = /failed: (.*)\.$/.exec(messageOf(error))?.[1];
  return new Error(`${problem}${reason === undefined ? '' : ` (${reason})`}. ${advice}`, { cause: error });
}
