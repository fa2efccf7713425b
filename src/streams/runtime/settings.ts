import type { ClientOptions, IsolationLevel } from '../../client/api/common';
import {
  checkChoice,
  checkFunction,
  checkNames,
  checkText,
  checkWhole,
  invalidArgument,
  isObject,
  kindOf,
  MAX_INT32,
} from '../../client/arguments';
import { CONNECTION_SETTINGS } from '../../client/settings/connection-settings';
import { SECURITY_OPTIONS } from '../../client/settings/security-settings';
import { camelCase } from '../../base/settings/setting-table';
import type { StreamsConsumerOptions, StreamsOptions, StreamsProducerOptions } from '../api/application';
import { checkName } from '../dsl/options';
import { checkProcessingOptions, PROCESSING_OPTIONS } from '../task/failures';

export const CALLER = 'new Streams';

/** V8 lets its heap grow to four times what is in use, so this costs far more than it says. */
const DEFAULT_CACHE_BYTES = 20 * 1024 * 1024;
const DEFAULT_BUFFERED_BYTES = 16 * 1024 * 1024;
const DEFAULT_TRANSACTION_TIMEOUT_MS = 10_000;
const MAX_SERVER_CHARACTERS = 1000;

const CLIENT_OPTIONS = [
  ...Object.keys(CONNECTION_SETTINGS).map(camelCase),
  ...SECURITY_OPTIONS,
  'propertiesFile',
  'logger',
];
const OWN_OPTIONS: readonly (keyof StreamsOptions)[] = [
  ...PROCESSING_OPTIONS,
  'applicationId',
  'stateDir',
  'processingGuarantee',
  'commitIntervalMs',
  'statestoreCacheMaxBytes',
  'maxTaskIdleMs',
  'replicationFactor',
  'applicationServer',
  'consumer',
  'producer',
  'onStateChange',
  'onRestore',
];
const CONSUMER_OPTIONS: readonly (keyof StreamsConsumerOptions)[] = [
  'groupInstanceId',
  'sessionTimeoutMs',
  'heartbeatIntervalMs',
  'maxPollIntervalMs',
  'autoOffsetReset',
  'isolationLevel',
  'fetchMinBytes',
  'fetchMaxWaitMs',
  'fetchMaxBytes',
  'maxPartitionFetchBytes',
  'maxBufferedBytes',
];
const PRODUCER_OPTIONS: readonly (keyof StreamsProducerOptions)[] = [
  'compressionType',
  'lingerMs',
  'batchSize',
  'bufferMemory',
  'maxRequestSize',
  'deliveryTimeoutMs',
  'transactionTimeoutMs',
];

export interface Settings {
  readonly options: StreamsOptions;
  readonly applicationId: string;
  readonly stateDir: string;
  readonly isExactlyOnce: boolean;
  readonly commitIntervalMs: number;
  readonly mayCache: boolean;
  /** Even without a cache, writes wait in memory for their commit. */
  readonly memoryBytes: number;
  readonly maxTaskIdleMs: number;
  readonly consumer: StreamsConsumerOptions & { readonly isolationLevel: IsolationLevel };
  readonly producer: StreamsProducerOptions;
}

export function clientOptionsOf(options: unknown): ClientOptions {
  if (!isObject(options)) throw invalidArgument(CALLER, `the options must be an object, got ${kindOf(options)}.`);
  checkNames(CALLER, options, [...OWN_OPTIONS, ...CLIENT_OPTIONS]);
  return Object.fromEntries(Object.entries(options).filter(([name]) => CLIENT_OPTIONS.includes(name)));
}

export function readSettings(options: StreamsOptions): Settings {
  const {
    processingGuarantee = 'at_least_once',
    consumer = {},
    producer = {},
    applicationServer = '',
    stateDir = 'millrace-state',
  } = options;
  const applicationId = checkName(CALLER, 'applicationId', options.applicationId);
  const isExactlyOnce =
    checkChoice(CALLER, 'processingGuarantee', processingGuarantee, ['at_least_once', 'exactly_once_v2']) !==
    'at_least_once';
  const commitIntervalMs = checkWhole(
    CALLER,
    'commitIntervalMs',
    options.commitIntervalMs ?? (isExactlyOnce ? 100 : 30_000),
    0,
    MAX_INT32,
  );
  const cacheBytes = checkWhole(
    CALLER,
    'statestoreCacheMaxBytes',
    options.statestoreCacheMaxBytes ?? DEFAULT_CACHE_BYTES,
    0,
    MAX_INT32,
  );
  checkProcessingOptions(CALLER, options);
  checkNames(`${CALLER}: consumer`, consumer, CONSUMER_OPTIONS);
  checkNames(`${CALLER}: producer`, producer, PRODUCER_OPTIONS);
  checkWhole(CALLER, 'replicationFactor', options.replicationFactor ?? 1, 1, 2 ** 15 - 1);
  for (const name of ['onStateChange', 'onRestore'] as const)
    if (options[name] !== undefined) checkFunction(CALLER, name, options[name]);
  if (checkText(CALLER, 'stateDir', stateDir) === '') throw invalidArgument(CALLER, "stateDir can't be empty.");
  if (checkText(CALLER, 'applicationServer', applicationServer).length > MAX_SERVER_CHARACTERS) {
    throw invalidArgument(CALLER, `applicationServer may have ${MAX_SERVER_CHARACTERS} characters at most.`);
  }
  const { isolationLevel = isExactlyOnce ? 'read_committed' : 'read_uncommitted', autoOffsetReset = 'earliest' } =
    consumer;
  const { transactionTimeoutMs = DEFAULT_TRANSACTION_TIMEOUT_MS } = producer;
  if (isExactlyOnce && isolationLevel !== 'read_committed')
    throw invalidArgument(CALLER, 'exactly_once_v2 reads only what is committed.');
  if (isExactlyOnce && 2 * commitIntervalMs > transactionTimeoutMs) {
    throw invalidArgument(
      CALLER,
      `commitIntervalMs may be half of producer.transactionTimeoutMs at most, which is ${transactionTimeoutMs}.`,
    );
  }
  return {
    // Whatever is kept shows when an instance is inspected.
    options: { ...options, ...Object.fromEntries(SECURITY_OPTIONS.map((name) => [name, undefined])) },
    applicationId,
    stateDir,
    isExactlyOnce,
    commitIntervalMs,
    mayCache: cacheBytes > 0,
    memoryBytes: cacheBytes || DEFAULT_CACHE_BYTES,
    maxTaskIdleMs: checkWhole(CALLER, 'maxTaskIdleMs', options.maxTaskIdleMs ?? 0, -1, MAX_INT32),
    consumer: {
      ...consumer,
      maxBufferedBytes: consumer.maxBufferedBytes ?? DEFAULT_BUFFERED_BYTES,
      isolationLevel,
      autoOffsetReset,
    },
    producer: isExactlyOnce ? { ...producer, transactionTimeoutMs } : producer,
  };
}
