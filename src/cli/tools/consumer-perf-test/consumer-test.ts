import { messageOf } from '../../../base/millrace-error';
import type { Consumer } from '../../../client/api/consumer';
import type { Connection } from '../../connection/connect';
import { ClientMetrics } from '../../load-tests/client-metrics';
import { BYTES_PER_MB } from '../../load-tests/load-flags';
import type { Terminal } from '../../shell/terminal';
import { ReadMeter, type ReadFigures } from './read-meter';
import { ReadTable, type Ending, type TablePlan } from './read-table';

/** The coordinator may be what has failed. */
const FAILED_CLOSE_TIMEOUT_MS = 500;

interface Plan extends TablePlan {
  readonly topic: string | RegExp;
  readonly recordCount: number;
  readonly groupId: string;
  readonly autoOffsetReset: 'earliest' | 'latest';
  readonly reportingIntervalMs: number;
  readonly printsMetrics: boolean;
}

export async function runConsumerTest(plan: Plan, connection: Connection, terminal: Terminal): Promise<void> {
  warnOfUnusedSettings(plan, connection, terminal);
  const table = new ReadTable(plan, terminal);
  const meter = new ReadMeter();
  const consumer = connection.client.consumer({
    topics: [plan.topic],
    groupId: plan.groupId,
    autoOffsetReset: plan.autoOffsetReset,
    onPartitionsAssigned: () => meter.endRebalance(),
    onPartitionsRevoked: () => meter.beginRebalance(),
    onPartitionsLost: () => meter.beginRebalance(),
  });
  const metrics = plan.printsMetrics ? new ClientMetrics(connection.setting('client.id') ?? '', 'Fetch') : undefined;
  table.printHeader();
  const fail = (error: unknown): Ending => {
    terminal.fail(messageOf(error));
    return 'failed';
  };
  let ending = await read(plan, consumer, meter, table, terminal.stopSignal()).catch(fail);
  const figures = meter.figures(meter.start, meter.reading());
  if (ending === 'timed-out') ending = await connection.checkAlive().then(() => ending, fail);
  table.printSummary(figures, ending);
  if (metrics) printMetrics(metrics, figures, plan, terminal);
  if (ending === 'failed') return consumer.close({ timeoutMs: FAILED_CLOSE_TIMEOUT_MS });
  // Only another poll finishes the last records, so that closing commits them.
  consumer.pause();
  await consumer.poll({ timeoutMs: 0 });
  await consumer.close();
}

/** A service's own properties file must not make the test take that service's records. */
function warnOfUnusedSettings(plan: Plan, { setting }: Connection, terminal: Terminal): void {
  const fixed = [
    ['group.id', plan.groupId, '--group'],
    ['auto.offset.reset', plan.autoOffsetReset, '--from-latest'],
  ] as const;
  for (const [name, value, flag] of fixed) {
    if ((setting(name) ?? value) !== value) terminal.warn(`The setting ${name} is not used. Only ${flag} changes it.`);
  }
}

async function read(
  plan: Plan,
  consumer: Consumer,
  meter: ReadMeter,
  table: ReadTable,
  signal: AbortSignal,
): Promise<Ending> {
  let reported = meter.start;
  try {
    while (meter.records < plan.recordCount) {
      const records = await consumer.poll({ timeoutMs: plan.timeoutMs, signal });
      if (records.length > 0) meter.add(records);
      if (signal.aborted) return 'stopped';
      if (records.length === 0) return timedOut(consumer);
      if (!plan.isDetailed || performance.now() - reported.atMs < plan.reportingIntervalMs) continue;
      table.printInterval(meter.figures(reported, (reported = meter.reading())));
    }
    return 'done';
  } finally {
    // Otherwise a test that is shorter than an interval would show nothing.
    if (plan.isDetailed && meter.records > reported.records)
      table.printInterval(meter.figures(reported, meter.reading()));
  }
}

/** A topic that has run dry is no failure, but a broker that can't be reached is one. */
function timedOut(consumer: Consumer): Ending {
  const { error } = consumer.health();
  if (error !== null) throw new Error(`No record came within --timeout. ${error.message}`, { cause: error });
  return 'timed-out';
}

function printMetrics(metrics: ClientMetrics, figures: ReadFigures, plan: Plan, terminal: Terminal): void {
  const { requests } = metrics;
  metrics.stop();
  metrics.print(terminal, plan.isJson, 'consumer-fetch-manager-metrics', {
    'bytes-consumed-rate': figures.megabytesPerSecond * BYTES_PER_MB,
    'bytes-consumed-total': figures.bytes,
    'fetch-latency-avg': requests.mean,
    'fetch-latency-max': requests.max,
    'fetch-total': requests.count,
    'records-consumed-rate': figures.recordsPerSecond,
    'records-consumed-total': figures.records,
  });
}
