import { messageOf } from '../../../base/millrace-error';
import type { Producer } from '../../../client/api/producer';
import { PRODUCER_SETTINGS } from '../../../client/settings/producer-settings';
import type { Connection } from '../../connection/connect';
import { ClientMetrics } from '../../load-tests/client-metrics';
import { perSecond, Tally } from '../../load-tests/tally';
import { giveUpIfTimedOut, settled, warningOfStalls, type SendCounts } from '../../records/stalls';
import type { Terminal } from '../../shell/terminal';
import { Load, type LoadPlan } from './load';
import { Scoreboard, type ScorePlan } from './scoreboard';
import type { Summary } from './send-figures';

interface Plan extends LoadPlan, ScorePlan {
  readonly transactionMs: number;
  readonly printsMetrics: boolean;
}

export async function runProducerTest(plan: Plan, { client, setting }: Connection, terminal: Terminal): Promise<void> {
  const isTransactional = Boolean(setting('transactional.id'));
  const onAcknowledgement: Load['onAcknowledgement'] = (outcome, record) => {
    load.onAcknowledgement(outcome, record);
    // A transaction fails as a whole by itself.
    if (!isTransactional && outcome instanceof Error) giveUpIfTimedOut(producer, outcome);
  };
  const producer: Producer = client.producer({ interceptors: [{ onAcknowledgement }] });
  // Finding the coordinator and fencing an earlier producer are not part of the test.
  if (isTransactional) await producer.transaction(() => undefined);
  const printMetrics = plan.printsMetrics ? watchMetrics(setting('client.id') ?? '', plan, terminal) : undefined;
  const bufferMemory = Number(setting('buffer.memory') ?? PRODUCER_SETTINGS['buffer.memory'].default);
  const scoreboard = new Scoreboard(plan, terminal);
  const load = new Load(plan, producer, bufferMemory, scoreboard, terminal.stopSignal());
  const sending = isTransactional ? sendInTransactions(load, producer, plan) : sendPlainly(load, producer);
  const counts = (): SendCounts => ({ begun: load.sentCount, settled: load.settledCount });
  const problem = await warningOfStalls(sending, counts, { setting }, terminal);
  const summary = scoreboard.printSummaries();
  printMetrics?.(summary, load.failedCount);
  if (problem !== undefined) terminal.fail(problem);
}

/** Returns what went wrong. */
async function sendPlainly(load: Load, producer: Producer): Promise<string | undefined> {
  if (await load.isNextDue()) await load.sendFor(Infinity, producer);
  await settled(producer);
  if (load.firstFailure === undefined) return undefined;
  return `The test ended, as ${load.failedCount} of ${load.sentCount} sends failed. ${messageOf(load.firstFailure)}`;
}

async function sendInTransactions(load: Load, producer: Producer, plan: Plan): Promise<string | undefined> {
  let committedCount = 0;
  try {
    while (await load.isNextDue()) {
      await producer.transaction((transaction) => load.sendFor(plan.transactionMs, transaction));
      committedCount = load.sentCount;
    }
    return undefined;
  } catch (error) {
    return `The test ended, as a transaction failed after ${committedCount} records were committed. ${messageOf(error)}`;
  }
}

function watchMetrics(
  clientId: string,
  plan: Plan,
  terminal: Terminal,
): (summary: Summary, failedCount: number) => void {
  const metrics = new ClientMetrics(clientId, 'Produce');
  const batchBytes = new Tally();
  let retryCount = 0;
  metrics.on('millrace:batch', ({ bytes, records, tries }) => {
    batchBytes.add(bytes);
    retryCount += records * Math.max(0, tries - 1);
  });
  return ({ records, recordsPerSecond, elapsedMs }, failedCount) => {
    const { requests } = metrics;
    metrics.stop();
    metrics.print(terminal, plan.isJson, 'producer-metrics', {
      'batch-size-avg': batchBytes.mean,
      'batch-size-max': batchBytes.max,
      'record-error-total': failedCount,
      'record-retry-total': retryCount,
      'record-send-rate': recordsPerSecond,
      'record-send-total': records,
      'records-per-request-avg': requests.count === 0 ? 0 : records / requests.count,
      'request-latency-avg': requests.mean,
      'request-latency-max': requests.max,
      'request-rate': perSecond(requests.count, elapsedMs),
      'request-total': requests.count,
    });
  };
}
