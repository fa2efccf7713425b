import type { SettingTable, SettingValues } from '../../base/settings/setting-table';
import { flag, oneOf, refusal, type SettingType } from '../../base/settings/setting-types';
import { int, long, MAX_LONG } from '../../base/settings/whole-numbers';
import { CONNECTION_SETTINGS, someText, type ConnectionSettings } from './connection-settings';
import { readSettings, type SettingSources } from './read-settings';

const ACKS_ALL = -1;
/** What a record's promise and bookkeeping take on the heap: in a batch, and while it waits for one. */
export const RECORD_OVERHEAD_BYTES = 400;
export const WAITING_OVERHEAD_BYTES = 650;
/** For each key, value or set of headers that waits as bytes. */
export const BYTE_ARRAY_OVERHEAD_BYTES = 200;
/** A batch's own objects, lists and deadline. */
export const BATCH_OVERHEAD_BYTES = 1400;
/** A broker recognises a repeat only among a producer's last five batches. */
const MAX_IDEMPOTENT_IN_FLIGHT = 5;

const acks: SettingType<number> = {
  kind: 'string',
  accepts: 'all, -1, 0 or 1',
  parse(text) {
    if (text.toLowerCase() === 'all') return { value: ACKS_ALL, text };
    return ['-1', '0', '1'].includes(text) ? { value: Number(text), text } : refusal(this.accepts, text);
  },
};

export const PRODUCER_SETTINGS = {
  acks: {
    type: acks,
    default: 'all',
    description: 'Who must have a record before its send resolves: the in-sync replicas, nobody, or the leader.',
  },
  'enable.idempotence': {
    type: flag,
    default: 'true',
    description:
      'Retries neither repeat nor reorder records. Unless it is set, other `acks` or no `retries` turn it off.',
  },
  'compression.type': {
    type: oneOf('none', 'gzip', 'snappy', 'lz4', 'zstd'),
    default: 'none',
    description: 'The codec of each batch.',
  },
  'compression.gzip.level': {
    type: int({ min: -1, max: 9, except: 0 }),
    default: '-1',
    description: "-1 is zlib's own.",
  },
  'compression.zstd.level': { type: int({ min: -131_072, max: 22 }), default: '3', description: 'Higher is smaller.' },
  'linger.ms': {
    type: long({ min: 0, unit: 'ms' }),
    default: '0',
    description:
      "How long a batch waits to fill. Behind a request in flight it waits up to 5 ms even at 0. Java's is 5.",
  },
  'batch.size': {
    type: int({ min: 0, unit: 'bytes' }),
    default: '16384',
    description: 'A batch leaves at this size, before compression. A larger record has a batch to itself.',
  },
  'batch.num.messages': {
    type: int({ min: 1 }),
    default: '10000',
    description: 'A batch leaves at this many records.',
  },
  'buffer.memory': {
    type: long({ min: 4096, unit: 'bytes' }),
    default: '33554432',
    description: `The memory of all unacknowledged batches. A record counts its bytes and ${RECORD_OVERHEAD_BYTES} more, for its promise, and a batch ${BATCH_OVERHEAD_BYTES}.`,
  },
  'max.block.ms': {
    type: long({ min: 0, unit: 'ms' }),
    default: '60000',
    description:
      "How long a send may wait for memory or for its topic's metadata, and each step of a transaction may take.",
  },
  'max.waiting.bytes': {
    type: long({ min: 0, unit: 'bytes' }),
    default: '134217728',
    description: `The memory of the sends that wait like that, each counting ${WAITING_OVERHEAD_BYTES} more. Past it a send fails at once.`,
  },
  'max.request.size': {
    type: int({ min: 128, max: 2 ** 30, unit: 'bytes' }),
    default: '1048576',
    description: 'The most batch bytes in one request, and so the largest record, before compression.',
  },
  'max.in.flight.requests.per.connection': {
    type: int({ min: 1, max: 1024 }),
    default: '5',
    description: 'At most 5 with idempotence. Without it, only 1 keeps order through retries.',
  },
  retries: { type: long({ min: 0 }), default: MAX_LONG, description: 'How often a batch may be sent again.' },
  'delivery.timeout.ms': {
    type: long({ min: 1, unit: 'ms' }),
    default: '120000',
    description: 'A send settles within this, counted from the call. It may be `Infinity`.',
  },
  'metadata.max.idle.ms': {
    type: long({ min: 0, unit: 'ms' }),
    default: '300000',
    description: "A topic that isn't written for this long is left out of metadata requests.",
  },
  'transactional.id': {
    type: someText,
    default: null,
    description: 'Turns transactions on. A producer that takes the same id fences this one.',
  },
  'transaction.timeout.ms': {
    type: int({ min: 1, unit: 'ms' }),
    default: '60000',
    description: 'A transaction that lasts longer is aborted.',
  },
} as const satisfies SettingTable;

export type ProducerSettings = ConnectionSettings & SettingValues<typeof PRODUCER_SETTINGS>;

export function readProducerSettings(sources: SettingSources): ProducerSettings {
  const { values, isGiven, refuse } = readSettings({ ...CONNECTION_SETTINGS, ...PRODUCER_SETTINGS }, sources);
  const conflict = values.acks !== ACKS_ALL ? 'acks' : values.retries === 0 ? 'retries' : undefined;
  const isDemanded = values.transactionalId !== null || (isGiven('enable.idempotence') && values.enableIdempotence);
  if (values.transactionalId !== null && !values.enableIdempotence) {
    throw refuse('enable.idempotence', "can't be off in a transactional producer.");
  }
  if (conflict !== undefined && isDemanded) {
    throw refuse(conflict, `must be ${conflict === 'acks' ? 'all' : 'above 0'} for idempotence and for transactions.`);
  }
  const enableIdempotence = values.enableIdempotence && conflict === undefined;
  if (enableIdempotence && values.maxInFlightRequestsPerConnection > MAX_IDEMPOTENT_IN_FLIGHT) {
    const problem = `must be at most ${MAX_IDEMPOTENT_IN_FLIGHT}, unless idempotence is off.`;
    throw refuse('max.in.flight.requests.per.connection', problem);
  }
  if (values.lingerMs >= values.deliveryTimeoutMs) {
    throw refuse(
      isGiven('linger.ms') ? 'linger.ms' : 'delivery.timeout.ms',
      'leaves no time between lingering and the delivery timeout.',
    );
  }
  return { ...values, enableIdempotence };
}
