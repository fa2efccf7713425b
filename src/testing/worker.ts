import { parentPort } from 'node:worker_threads';
import { required } from '../base/assert';
import { silentLogger, type LogFields, type Logger } from '../ports/logger';
import type { InputOf, Command } from './engine/commands';
import { Engine } from './engine/engine';
import { packError, type FromWorker, type Order, type ToWorker } from './thread-messages';

// The program of the worker thread: one engine, which takes its orders from the test's thread.

const port = required(parentPort, "the test's thread");
const post = (message: FromWorker): void => port.postMessage(message);
const endings = new Map<number, AbortController>();
let engine: Engine | undefined;

function forwardingLogger(): Logger {
  const at = (level: keyof Logger) => (message: string, fields?: LogFields) =>
    post({ type: 'log', level, message, fields });
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}

async function carryOut(id: number, order: Order, signal: AbortSignal): Promise<unknown> {
  if (order.type === 'start') {
    engine = await Engine.start(order.blueprint, order.logs ? forwardingLogger() : silentLogger);
    return engine.bootstrapServers;
  }
  if (order.type === 'close') return engine?.close();
  return required(engine, 'the engine').call(order.name, order.input as InputOf<Command>, {
    timeoutMs: order.timeoutMs,
    signal,
    onRecords: (records) => post({ type: 'records', id, records }),
  });
}

port.on('message', (message: ToWorker) => {
  const { id } = message;
  if (message.type === 'abort') {
    endings.get(id)?.abort();
    return;
  }
  const ending = new AbortController();
  endings.set(id, ending);
  void carryOut(id, message, ending.signal)
    .then(
      (output) => post({ type: 'done', id, output }),
      (error: unknown) => post({ type: 'failed', id, error: packError(error) }),
    )
    .finally(() => endings.delete(id));
});
