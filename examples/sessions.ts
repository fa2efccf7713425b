// Groups each visitor's page views into visits. It runs on the test driver, which needs no broker and no waiting.
import { serdes } from 'millrace';
import { EmitStrategy, SessionWindows, StreamsBuilder, TopologyTestDriver, windowedSerde } from 'millrace/streams';

const MINUTE_MS = 60_000;
const pages = serdes.json<string[]>();

const builder = new StreamsBuilder();
builder
  .stream('views', { key: serdes.string, value: serdes.string })
  .groupByKey()
  // A visit ends after 30 minutes without a view.
  .windowedBy(SessionWindows.ofInactivityGapWithNoGrace(30 * MINUTE_MS))
  .emitStrategy(EmitStrategy.onWindowClose({ idleTimeoutMs: MINUTE_MS }))
  .aggregate(
    () => [],
    (_visitor, page, seen) => [...seen, page],
    (_visitor, earlier, later) => [...earlier, ...later],
    { name: 'pages_per_visit', value: pages },
  )
  .toStream()
  .to('visits');

const at = (time: string): number => Date.parse(`2024-05-01T${time}:00Z`);
const clock = (timestamp: number): string => new Date(timestamp).toISOString().slice(11, 16);

const driver = new TopologyTestDriver(builder.build(), { wallClockTimeMs: at('11:00') });
const views = driver.createInputTopic('views');
views.pipeInput('visitor-1', '/', { timestamp: at('09:00') });
views.pipeInput('visitor-2', '/', { timestamp: at('09:10') });
views.pipeInput('visitor-1', '/shoes', { timestamp: at('09:25') });
views.pipeInput('visitor-1', '/cart', { timestamp: at('09:50') });
views.pipeInput('visitor-1', '/orders', { timestamp: at('11:00') });
// No later view closes the last visit, so the idle timeout does.
driver.advanceWallClockTime(60 * MINUTE_MS);

const visits = driver.createOutputTopic('visits', { key: windowedSerde(serdes.string), value: pages });
const lines = visits
  .readKeyValues()
  .map(
    ([visit, seen]) =>
      visit && `${visit.key}, ${clock(visit.window.start)} to ${clock(visit.window.end)}: ${seen?.join(', ')}`,
  );
console.log(lines.sort().join('\n'));
driver.close();
