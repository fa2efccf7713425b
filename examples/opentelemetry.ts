// Carries the trace context in record headers. The two subscriptions below trace every client in the process.
import { AsyncLocalStorage } from 'node:async_hooks';
import { tracingChannel } from 'node:diagnostics_channel';
import {
  context,
  propagation,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  trace,
  type Context,
  type Span,
} from '@opentelemetry/api';
import { W3CTraceContextPropagator } from '@opentelemetry/core';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { Client, headerText, type ClientTraces, type HeadersToSend } from 'millrace';
import { startCluster } from 'millrace/testing';

// A tracing channel binds a store, so the active context is kept in one that we can name.
const activeContext = new AsyncLocalStorage<Context>();
context.setGlobalContextManager({
  active: () => activeContext.getStore() ?? ROOT_CONTEXT,
  with: (active, call, self, ...args) =>
    activeContext.run(active, () => call.apply(self as ThisParameterType<typeof call>, args)),
  bind: (_active, target) => target,
  enable() {
    return this;
  },
  disable() {
    return this;
  },
});
propagation.setGlobalPropagator(new W3CTraceContextPropagator());
const exporter = new InMemorySpanExporter();
const tracer = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).getTracer('millrace');

type Traced<Name extends keyof ClientTraces> = ClientTraces[Name] & { span?: Span; error?: unknown };

function endSpan(message: unknown): void {
  const { span, error } = message as Traced<keyof ClientTraces>;
  if (error !== undefined) span?.setStatus({ code: SpanStatusCode.ERROR, message: String(error) });
  span?.end();
}

function withHeaders(headers: HeadersToSend = {}, added: Record<string, string>): HeadersToSend {
  return Array.isArray(headers)
    ? [...headers, ...Object.entries(added).map(([key, value]) => ({ key, value }))]
    : { ...headers, ...added };
}

const sends = tracingChannel<unknown, Traced<'millrace:send'>>('millrace:send');
sends.start.subscribe((message) => {
  const send = message as Traced<'millrace:send'>;
  send.span = tracer.startSpan(`send ${send.records[0]?.topic}`, { kind: SpanKind.PRODUCER });
  const carrier = {};
  propagation.inject(trace.setSpan(context.active(), send.span), carrier);
  send.records = send.records.map((record) => ({ ...record, headers: withHeaders(record.headers, carrier) }));
});
sends.asyncEnd.subscribe(endSpan);

const handlers = tracingChannel<Context, Traced<'millrace:handle'>>('millrace:handle');
handlers.start.bindStore(activeContext, (call) => {
  const record = call.records[0]!;
  const carrier = { traceparent: headerText(record, 'traceparent'), tracestate: headerText(record, 'tracestate') };
  const parent = propagation.extract(ROOT_CONTEXT, carrier);
  call.span = tracer.startSpan(`process ${record.topic}`, { kind: SpanKind.CONSUMER }, parent);
  return trace.setSpan(parent, call.span);
});
handlers.asyncEnd.subscribe(endSpan);

// From here on it is an application that knows nothing of the above.
const cluster = await startCluster();
const client = new Client({ bootstrapServers: cluster.bootstrapServers });
const producer = client.producer();
await tracer.startActiveSpan('checkout', async (span) => {
  await producer.send({ topic: 'orders', value: 'a kettle' });
  span.end();
});
const consumer = client.consumer({ groupId: 'billing', topics: ['orders'], autoOffsetReset: 'earliest' });
await consumer.run(async ({ value }) => {
  await producer.send({ topic: 'invoices', value });
  await consumer.close();
});
await client.close();
await cluster.close();

const spans = exporter.getFinishedSpans();
for (const { name, parentSpanContext } of spans) {
  const parent = spans.find((span) => span.spanContext().spanId === parentSpanContext?.spanId);
  if (parent !== undefined) console.log(`${parent.name} > ${name}`);
}
