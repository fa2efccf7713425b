import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Figures, type Sample } from '../../bench/figures';
import { drawChart } from '../../bench/loads/chart';
import { loadSections } from '../../bench/loads/load-tables';
import { Pace } from '../../bench/loads/pace';
import { WORKLOADS } from '../../bench/loads/workloads';
import { loadSamples, saveSamples } from '../../bench/saved-samples';
import { judge } from '../../bench/targets';

const KAFKA = { megabytesPerSecond: 100, cpuSecondsPerGb: 10, p99Ms: 10, clientCpuPercent: 20, clientCorePercent: 71 };
const WINNING = { megabytesPerSecond: 200, cpuSecondsPerGb: 5, p99Ms: 5, clientCpuPercent: 40, clientCorePercent: 71 };

type Changes = Record<string, [millrace: Sample, kafka?: Sample]>;

function figuresOf(rows: Changes): Figures {
  const figures = new Figures();
  for (const [row, [millrace, kafka]] of Object.entries(rows)) {
    figures.add(row, 'Millrace', { ...WINNING, ...millrace });
    figures.add(row, 'Kafka', { ...KAFKA, ...kafka });
  }
  return figures;
}

const everyRow = (deployment: string, sample: Sample): Changes =>
  Object.fromEntries(WORKLOADS.map(({ name }) => [`${deployment}, ${name}`, [sample]]));

test('a row is spared the throughput target only if the client used most of the CPU against both brokers', () => {
  const slow = { megabytesPerSecond: 90, cpuSecondsPerGb: 9, clientCpuPercent: 51 };
  const figures = figuresOf({
    '1 broker, consume 1 KiB plain': [slow, { clientCpuPercent: 51 }],
    '1 broker, consume 1 KiB TLS': [slow, { clientCpuPercent: 50 }],
  });

  expect(judge(figures).missed).toEqual([
    "throughput at least 1× Kafka's: 1 broker, consume 1 KiB TLS gave 0.900",
    "CPU per GB at most 0.7× Kafka's: 1 broker, consume 1 KiB plain gave 0.900",
    "CPU per GB at most 0.7× Kafka's: 1 broker, consume 1 KiB TLS gave 0.900",
  ]);
  expect(
    loadSections(figures)
      .join()
      .match(/\| consume[^|]*† \|/g),
  ).toEqual(['| consume 1 KiB plain † |']);
});

test("a row isn't client-bound if the client had time to spare against either broker", () => {
  const slow = { megabytesPerSecond: 90, clientCpuPercent: 60 };
  const figures = figuresOf({
    '1 broker, cold catch-up': [{ ...slow, clientCorePercent: 70 }, { clientCpuPercent: 60 }],
    '3 brokers, cold catch-up': [slow, { clientCpuPercent: 60, clientCorePercent: 70 }],
  });

  expect(judge(figures).missed).toEqual([
    "throughput at least 1× Kafka's: 1 broker, cold catch-up gave 0.900",
    "throughput at least 1× Kafka's: 3 brokers, cold catch-up gave 0.900",
  ]);
});

test('the report shows a broker that was still warming up in the measured runs', () => {
  const figures = new Figures();
  const kafkaCosts = { transactions: [8, 1, 2], 'cold catch-up': [3, 9, 3] };
  for (const [name, costs] of Object.entries(kafkaCosts)) {
    for (const cpuSecondsPerGb of costs) {
      figures.add(`1 broker, ${name}`, 'Millrace', WINNING);
      figures.add(`1 broker, ${name}`, 'Kafka', { ...KAFKA, cpuSecondsPerGb });
    }
  }

  expect(loadSections(figures).join()).toContain('across the rows: 1.00 for Millrace, 0.50 for Kafka.');
});

test('one broker and three each have a geometric mean, without their client-bound rows', () => {
  const figures = figuresOf({
    ...everyRow('1 broker', { megabytesPerSecond: 126 }),
    '1 broker, consume 1 KiB plain': [{ megabytesPerSecond: 10, clientCpuPercent: 90 }, { clientCpuPercent: 90 }],
    // The arithmetic mean of these would pass.
    ...everyRow('3 brokers', { megabytesPerSecond: 100 }),
    '3 brokers, transactions': [{ megabytesPerSecond: 100 * 1.2 ** WORKLOADS.length }],
  });

  const { met, missed } = judge(figures);

  expect(met).toContain("mean throughput on 1 broker at least 1.25× Kafka's");
  expect(missed).toEqual(["mean throughput on 3 brokers at least 1.25× Kafka's: 3 brokers gave 1.20"]);
});

test("every measured run has one pace, from the slower broker's last warm-up", () => {
  const pace = new Pace();

  const warmUps = [pace.after(-1, 'Kafka', 100), pace.after(0, 'Kafka', 1000), pace.after(0, 'Millrace', 2000)];
  const runs = [pace.after(1, 'Millrace', 3000), pace.after(1, 'Kafka', 500), pace.after(2, 'Kafka', 1500)];

  expect(warmUps).toEqual([30, 300, 600]);
  expect(runs).toEqual([300, 300, 300]);
});

test('the report marks a row in which either broker fell behind the pace', () => {
  const figures = figuresOf({
    '1 broker, transactions': [{ keptPacePercent: 100 }, { keptPacePercent: 89 }],
    '1 broker, cold catch-up': [{ keptPacePercent: 90 }, { keptPacePercent: 100 }],
  });

  expect(
    loadSections(figures)
      .join()
      .match(/\| [^|]*‡ \|/g),
  ).toEqual(['| transactions ‡ |']);
});

function barsIn(chart: string) {
  const bars = chart.matchAll(
    /<rect class="(series[^"]*)" x="([\d.]+)"[^>]* width="([\d.]+)".*\n<text.*>([\d.]+( !)?)</g,
  );
  return [...bars].map(([, classes, x, width, label]) => ({ classes, label, x: Number(x), width: Number(width) }));
}

test('the chart has a bar for each ratio, on a logarithmic scale, and marks those that miss their target', () => {
  const chart = drawChart(
    figuresOf({
      '1 broker, transactions': [{ megabytesPerSecond: 400, p99Ms: 0.042 }],
      '1 broker, cold catch-up': [{ megabytesPerSecond: 90, clientCpuPercent: 60 }, { clientCpuPercent: 60 }],
      '3 brokers, transactions': [{ megabytesPerSecond: 50, cpuSecondsPerGb: 7.5, p99Ms: 300 }],
    }),
    '2 cores.',
  )!;

  const bars = barsIn(chart);
  expect(bars.map(({ classes, label }) => `${classes}: ${label}`)).toEqual([
    ...['series0: 4.00', 'series0 hollow: 0.90', 'series1: 0.50 !'],
    ...['series0: 0.50', 'series0: 0.50', 'series1: 0.75 !'],
    ...['series0: 0.0042', 'series0: 0.50', 'series1: 30.00 !'],
  ]);
  expect(chart).toContain('>2 cores. A Millrace broker is one event loop.<');
  const [fourfold, , half] = bars;
  expect(fourfold.width / half.width).toBeCloseTo(2, 1);
  expect(half.x + half.width).toBeCloseTo(fourfold.x, 0);
  const chartWidth = Number(/viewBox="0 0 (\d+)/.exec(chart)?.[1]);
  expect(Math.max(...bars.map(({ x, width }) => x + width))).toBeLessThan(chartWidth - 40);
});

test('there is no chart of one broker alone', () => {
  const figures = new Figures();
  figures.add('1 broker, transactions', 'Millrace', WINNING);

  expect(drawChart(figures, '2 cores.')).toBeUndefined();
});

test('the samples of several runs are read back as one, and any other file is refused', ({ onTestFinished }) => {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-samples-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [one, three, other] = ['one', 'three', 'other'].map((name) => join(folder, name));
  const halves = [figuresOf(everyRow('1 broker', {})), figuresOf(everyRow('3 brokers', {}))];
  saveSamples(one, ['2 cores', '5 runs'], halves[0]);
  saveSamples(three, ['2 cores', '3 runs'], halves[1]);
  writeFileSync(other, '{}');
  const figures = new Figures();

  expect(loadSamples([one, three], figures)).toEqual(['2 cores', '5 runs', '3 runs']);
  expect(figures.samples).toEqual(halves.flatMap(({ samples }) => samples));
  expect(() => loadSamples([other], figures)).toThrow(`${other} must be a file that --samples wrote.`);
});
