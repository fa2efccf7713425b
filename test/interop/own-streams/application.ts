import { serdes } from '../../../src/entry/client';
import { EmitStrategy, Streams, StreamsBuilder, TimeWindows } from '../../../src/entry/streams';
import { APPLICATION_ID, GRACE_MS, MINUTE_MS, WINDOW_STORE, type MinuteTotal, type Total } from './revenue';

// One instance, run as a process. It reports to the test in lines of JSON.

const STATUS_INTERVAL_MS = 25;
/** Closed windows stay for a while, so that a task's next owner could give them out again. */
const RETENTION_MS = 10 * MINUTE_MS;

type Sale = Omit<MinuteTotal, 'start'>;

const [bootstrapServers, stateDir] = process.argv.slice(2);
const report = (event: object) => console.log(JSON.stringify(event));
const key = serdes.string;
const plus = (total: Total, sale: Total) => ({ count: total.count + sale.count, cents: total.cents + sale.cents });

const builder = new StreamsBuilder();
const customers = builder.table('customers', { key, value: serdes.string, name: 'customers' });
const sales = builder
  .stream('orders', { key, value: serdes.json<number>() })
  .join(customers, (cents, region): Sale => ({ region, count: 1, cents }));

// No repartition comes before the windows, or which orders are late would depend on which instance had stalled.
sales
  .groupByKey({ value: serdes.json<Sale>() })
  .windowedBy(TimeWindows.ofSizeAndGrace(MINUTE_MS, GRACE_MS))
  .emitStrategy(EmitStrategy.onWindowClose())
  .reduce((total, sale) => ({ ...sale, ...plus(total, sale) }), { name: WINDOW_STORE, retentionMs: RETENTION_MS })
  .toStream()
  .map(({ key: customer, window }, total) => [customer, { ...total!, start: window.start }])
  .to('minutes', { key, value: serdes.json<MinuteTotal>() });

sales
  .groupBy((_customer, { region }) => region, { key, value: serdes.json<Sale>() })
  .aggregate(
    () => ({ count: 0, cents: 0 }),
    (_region, sale, total) => plus(total, sale),
    { name: 'regions', value: serdes.json<Total>(), caching: false },
  )
  .toStream()
  .to('regions', { key, value: serdes.json<Total>() });

const streams = new Streams(builder.build(), {
  applicationId: APPLICATION_ID,
  bootstrapServers,
  stateDir,
  processingGuarantee: 'exactly_once_v2',
  commitIntervalMs: 200,
  retryBackoffMaxMs: 200,
  reconnectBackoffMaxMs: 200,
  consumer: { sessionTimeoutMs: 2000, heartbeatIntervalMs: 200 },
  // Longer than the session, so that a zombie can wake with its transaction still open.
  producer: { transactionTimeoutMs: 3500, lingerMs: 5 },
  onRestore: (restore) => report({ restore }),
});

let lastStatus = '';
setInterval(() => {
  const { runningTasks, restoringTasks } = streams.metrics();
  const status = { state: streams.state, runningTasks, restoringTasks };
  if (JSON.stringify(status) !== lastStatus) report({ status, at: new Date() });
  lastStatus = JSON.stringify(status);
}, STATUS_INTERVAL_MS);

// A rejection ends the process, which fails the test.
void streams.start().then(() => streams.stopped);
