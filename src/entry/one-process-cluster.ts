import { setMaxListeners } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { MillraceError } from '../base/millrace-error';
import type { SettingEntry } from '../base/settings/setting-table';
import type { LogFields, Logger } from '../ports/logger';
import type { MetadataStore } from '../ports/metadata-store';
import { launchBroker, type LaunchedBroker } from './launch-broker';

/** They share one event loop, and each has a connection to every other. */
export const MAX_BROKERS_IN_PROCESS = 16;

const ACQUAINTANCE_TIMEOUT_MS = 60_000;
const ACQUAINTANCE_POLL_MS = 2;
const CHOSEN_BY_CLUSTER = [
  'broker.id',
  'node.id',
  'listeners',
  'advertised.listeners',
  'log.dir',
  'log.dirs',
  'zookeeper.connect',
];

interface ClusterPlan {
  readonly brokerCount: number;
  /** For every broker. */
  readonly settings: readonly SettingEntry[];
  /** Each broker's data goes into a folder of its own in here. */
  readonly folder: string;
  /** The next broker gets the next port. With 0, each gets a free one. */
  readonly firstPort: number;
  /** Only PLAINTEXT by default. Those after the first take free ports. */
  readonly listenerNames?: readonly string[] | undefined;
}

type Member = Pick<LaunchedBroker, 'id' | 'image' | 'stop'>;

/** The signal ends a start that waits for the others. */
type LaunchMember<Launched> = (
  id: number,
  settings: readonly SettingEntry[],
  logger: Logger,
  signal: AbortSignal,
) => Promise<Launched>;

interface OneProcessCluster<Launched = LaunchedBroker> {
  /** In the order of their ids, which start at 1. */
  readonly brokers: readonly Launched[];
  close(): Promise<void>;
}

/** `alternative` names the way to run a broker with such a setting. */
export function refuseChosenSettings(settings: readonly SettingEntry[], alternative: string): void {
  const clash = settings.find(({ name }) => CHOSEN_BY_CLUSTER.includes(name));
  if (clash === undefined) return;
  const problem = `the cluster chooses ${clash.name}. To set it, use ${alternative} instead.`;
  throw new MillraceError('INVALID_SETTING', `${clash.origin}: ${problem}`);
}

export function brokerFolderName(brokerId: number): string {
  return `broker-${brokerId}`;
}

function settingsOfBroker(plan: ClusterPlan, brokerId: number): SettingEntry[] {
  const { settings, folder, firstPort, listenerNames = ['PLAINTEXT'] } = plan;
  const port = firstPort === 0 ? 0 : firstPort + brokerId - 1;
  const chosen = {
    'broker.id': String(brokerId),
    listeners: listenerNames.map((name, index) => `${name}://127.0.0.1:${index === 0 ? port : 0}`).join(),
    'log.dirs': `${folder}/${brokerFolderName(brokerId)}`,
  };
  return [
    ...settings.map((entry) => withOwnMetricsPort(entry, brokerId)),
    ...Object.entries(chosen).map(([name, value]) => ({ name, value, origin: 'the cluster' })),
  ];
}

/** The first broker takes the port that is given, and the others the next ones. */
function withOwnMetricsPort(entry: SettingEntry, brokerId: number): SettingEntry {
  if (entry.name !== 'millrace.metrics.listener') return entry;
  const value = entry.value.trim().replace(/(?<=:)[1-9]\d*$/, (port) => String(Number(port) + brokerId - 1));
  return { ...entry, value };
}

/** On the real clock, disk and network. The caller closes the store. */
export function launchCluster(plan: ClusterPlan, store: MetadataStore, logger: Logger): Promise<OneProcessCluster> {
  const shared = { store, brokerCount: plan.brokerCount };
  return launchTogether(plan, logger, (_id, settings, ownLogger, signal) =>
    launchBroker(settings, ownLogger, shared, signal),
  );
}

/** Resolves once every broker knows all the others. A failed start leaves no broker open. */
export async function launchTogether<Launched extends Member>(
  plan: ClusterPlan,
  logger: Logger,
  launchMember: LaunchMember<Launched>,
): Promise<OneProcessCluster<Launched>> {
  const { brokerCount } = plan;
  const ending = new AbortController();
  const { signal } = ending;
  setMaxListeners(0, signal);
  const brokers: Launched[] = [];
  const close = (): Promise<void> => {
    ending.abort();
    return stopAll(brokers);
  };
  const launch = async (id: number): Promise<void> => {
    try {
      brokers.push(await launchMember(id, settingsOfBroker(plan, id), loggerOf(id, logger, signal), signal));
    } catch (error) {
      // Only the first call counts, so the reason stays the cause, not its echo in the other starts.
      ending.abort(error);
    }
  };
  await Promise.all(Array.from({ length: brokerCount }, (_, index) => launch(index + 1)));
  try {
    signal.throwIfAborted();
    await untilAcquainted(brokers);
  } catch (error) {
    await close();
    throw error;
  }
  return { brokers: brokers.sort((left, right) => left.id - right.id), close };
}

/** Brokers that stop together see each other go, which is nothing to warn of. */
function loggerOf(brokerId: number, logger: Logger, ending: AbortSignal): Logger {
  const at = (level: keyof Logger) => (message: string, fields?: LogFields) => {
    logger[level === 'warn' && ending.aborted ? 'debug' : level](message, {
      on: brokerFolderName(brokerId),
      ...fields,
    });
  };
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}

async function untilAcquainted(brokers: readonly Member[]): Promise<void> {
  const deadlineMs = performance.now() + ACQUAINTANCE_TIMEOUT_MS;
  while (brokers.some(({ image }) => image.brokers.size < brokers.length)) {
    if (performance.now() > deadlineMs) {
      const problem = `The brokers did not find each other within ${ACQUAINTANCE_TIMEOUT_MS / 1000} s. Their log says why.`;
      throw new MillraceError('METADATA_UNUSABLE', problem);
    }
    await delay(ACQUAINTANCE_POLL_MS);
  }
}

/** There is nobody to hand over to. One that fails to stop must not cut the others short. */
async function stopAll(brokers: readonly Member[]): Promise<void> {
  const stops = brokers.map((broker) => broker.stop({ handOver: false }));
  await Promise.allSettled(stops);
  await Promise.all(stops);
}
