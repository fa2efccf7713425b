import { resolve, sep } from 'node:path';
import { MillraceError } from '../base/millrace-error';
import { ClientError } from '../client/client-error';
import { checkOptionNames, settingsOption } from '../entry/check-options';
import { invalidOption, loggerOption } from '../entry/common-options';
import { MAX_BROKERS_IN_PROCESS, refuseChosenSettings } from '../entry/one-process-cluster';
import { silentLogger } from '../ports/logger';
import type { ClusterOptions, TestCluster } from './api/cluster';
import { clusterHandle } from './cluster-handle';
import { ClusterSecurity } from './cluster-security';
import { Engine, type Blueprint } from './engine/engine';
import { areTimersFake, FAKE_TIMERS_PROBLEM } from './fake-timers';
import { checkRecords, checkTopics } from './record-arguments';
import { WorkerLink } from './worker-link';

export type { ClusterOptions, StableGroup, TestCluster } from './api/cluster';
export type { ApiName, ErrorName, Fault, FaultOptions } from './api/faults';
export type {
  ReadOptions,
  RecordToSend,
  RecordWaitOptions,
  SentRecord,
  TestRecord,
  TopicToCreate,
  WaitOptions,
} from './api/records';
export type { TestAcl, TestClientOptions } from './api/security';

const CALLER = 'startCluster';
const OPTIONS = [
  'brokers',
  'topics',
  'records',
  'settings',
  'folder',
  'worker',
  'waitTimeoutMs',
  'logger',
  'securityProtocol',
  'users',
  'acls',
];
/** Jest and Vitest give a test 5 s, and their own message wouldn't say what was seen. */
const DEFAULT_WAIT_MS = 4000;

/** Starts a cluster in this process, on free loopback ports. A failed start leaves nothing open. */
export async function startCluster(options: ClusterOptions = {}): Promise<TestCluster> {
  checkOptionNames(CALLER, options, OPTIONS);
  const [blueprint, security] = blueprintOf(options);
  const logger = loggerOption(CALLER, options.logger);
  const { worker = false, waitTimeoutMs = DEFAULT_WAIT_MS } = options;
  if (typeof worker !== 'boolean') throw invalidOption(CALLER, 'worker must be true or false.');
  if (typeof waitTimeoutMs !== 'number' || !(waitTimeoutMs >= 0)) {
    throw invalidOption(CALLER, 'waitTimeoutMs must be a number of 0 or more.');
  }
  if (!worker && areTimersFake()) throw invalidOption(CALLER, FAKE_TIMERS_PROBLEM);
  const link = await (worker ? WorkerLink.start(blueprint, logger) : Engine.start(blueprint, logger ?? silentLogger));
  return clusterHandle(link, security, { needsRealTimers: !worker, waitTimeoutMs });
}

function blueprintOf({ brokers, topics = [], records = [], ...options }: ClusterOptions): [Blueprint, ClusterSecurity] {
  if (brokers !== undefined && (!Number.isInteger(brokers) || brokers < 1 || brokers > MAX_BROKERS_IN_PROCESS)) {
    throw invalidOption(CALLER, `brokers must be a whole number from 1 to ${MAX_BROKERS_IN_PROCESS}.`);
  }
  const settings = settingsOption(CALLER, options.settings);
  refuseChosenSettings(settings, 'startBroker');
  const folder = folderOption(options.folder);
  try {
    const security = new ClusterSecurity(options, settings);
    const blueprint = {
      brokerCount: brokers,
      settings: security.around(settings),
      access: security.plan,
      folder,
      topics: checkTopics(CALLER, topics),
      records: checkRecords(CALLER, records),
    };
    return [blueprint, security];
  } catch (error) {
    throw error instanceof ClientError ? new MillraceError('INVALID_SETTING', error.message) : error;
  }
}

function folderOption(given: unknown): string | undefined {
  if (given === undefined) return undefined;
  if (typeof given !== 'string' || given.trim() === '')
    throw invalidOption(CALLER, 'folder must be a path, as a string.');
  const folder = resolve(given).replaceAll(sep, '/');
  // It becomes part of each broker's log.dirs, which is a list.
  if (folder.includes(',')) throw invalidOption(CALLER, `the folder's path can't hold a comma: ${folder}`);
  return folder;
}
