import type { Figures } from '../figures';
import { ratioText } from '../markdown';
import { LOAD_LIMITS, type LoadRow, loadRowsOf } from './load-rows';
import { DEPLOYMENTS, WORKLOADS } from './workloads';

const NAMES_WIDTH = 215;
const PANEL_WIDTH = 245;
/** On each side of a panel's axis. */
const PANEL_MARGIN = 12;
const TOP = 104;
const ROW_HEIGHT = 30;
const BAR_HEIGHT = 10;
/** The share of its length that an axis gains at each end, for the labels of the longest bars. */
const LABEL_ROOM = 0.3;

interface Panel {
  readonly title: string;
  readonly key: 'throughput' | 'cpu' | 'p99';
  readonly better: 'higher' | 'lower';
}

const PANELS: readonly Panel[] = [
  { title: 'Throughput', key: 'throughput', better: 'higher' },
  { title: 'Broker CPU per GB', key: 'cpu', better: 'lower' },
  { title: 'p99 at equal load', key: 'p99', better: 'lower' },
];

/** It brings its own background, since a page's theme needn't be the system's. */
const STYLE = `
text { font: 12px system-ui, sans-serif; fill: #1f2328 }
.paper { fill: #ffffff } .stripe { fill: #f3f5f7 } .title { font-weight: 600; font-size: 13px } .small { font-size: 10px }
.grid { stroke: #d5dae0 } .level { stroke: #59636e } .target { stroke: #c4270f; stroke-dasharray: 4 3 }
.series0 { fill: #0b62c4; stroke: #0b62c4 } .series1 { fill: #d98a00; stroke: #d98a00 } .hollow { fill-opacity: 0 }
.missed { fill: #c4270f; font-weight: 700 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .paper { fill: #0d1117 } .stripe { fill: #171d26 }
  .grid { stroke: #333b45 } .level { stroke: #9aa4af } .target { stroke: #ff7b72 } .missed { fill: #ff7b72 }
  .series0 { fill: #58a6ff; stroke: #58a6ff } .series1 { fill: #e3b341; stroke: #e3b341 }
}`;

interface Bar {
  readonly y: number;
  readonly series: number;
  readonly ratio: number;
  readonly isJudged: boolean;
}

function element(name: string, attributes: Record<string, string | number>, content?: string): string {
  const pairs = Object.entries(attributes).map(
    ([key, value]) => `${key}="${typeof value === 'number' ? Number(value.toFixed(1)) : value}"`,
  );
  return `<${name} ${pairs.join(' ')}${content === undefined ? '/>' : `>${content}</${name}>`}`;
}

const text = (x: number, y: number, content: string, anchor = 'start', classes = '') =>
  element('text', { x, y, 'text-anchor': anchor, ...(classes && { class: classes }) }, content);

/** Logarithmic, so that twice as good is as long as twice as bad. Its ticks are powers of two. */
function axisFor(ratios: readonly number[], left: number): { xOf: (ratio: number) => number; ticks: number[] } {
  const logs = [0.5, 2, ...ratios].map(Math.log2);
  const room = LABEL_ROOM * (Math.max(...logs) - Math.min(...logs));
  const [low, high] = [Math.min(...logs) - room, Math.max(...logs) + room];
  const step = Math.ceil((high - low) / 6);
  const ticks: number[] = [];
  for (let power = step * Math.ceil(low / step); power <= high; power += step) ticks.push(2 ** power);
  const width = PANEL_WIDTH - 2 * PANEL_MARGIN;
  return { xOf: (ratio) => left + PANEL_MARGIN + (width * (Math.log2(ratio) - low)) / (high - low), ticks };
}

function drawPanel({ title, key, better }: Panel, bars: readonly Bar[], left: number, bottom: number): string[] {
  const limit = LOAD_LIMITS[key];
  const ratios = bars.map(({ ratio }) => ratio);
  const { xOf, ticks } = axisFor(ratios, left);
  const rule = (ratio: number, kind: string) =>
    element('line', { class: kind, x1: xOf(ratio), x2: xOf(ratio), y1: TOP - 4, y2: bottom });
  const drawBar = ({ y, series, ratio, isJudged }: Bar) => {
    const isMissed = isJudged && (better === 'higher' ? ratio < limit : ratio > limit);
    const [x, width] = [Math.min(xOf(1), xOf(ratio)), Math.abs(xOf(ratio) - xOf(1))];
    const [labelX, anchor] = ratio >= 1 ? [x + width + 4, 'start'] : [x - 4, 'end'];
    const label = `${ratioText(ratio)}${isMissed ? ' !' : ''}`;
    return [
      element('rect', { class: `series${series}${isJudged ? '' : ' hollow'}`, x, y, width, height: BAR_HEIGHT }),
      text(labelX, y + BAR_HEIGHT - 1, label, anchor, isMissed ? 'small missed' : 'small'),
    ];
  };
  const middle = left + PANEL_WIDTH / 2;
  return [
    text(middle, TOP - 40, title, 'middle', 'title'),
    text(middle, TOP - 25, `${better} is better; target ${better === 'higher' ? '≥' : '≤'} ${limit}`, 'middle'),
    ...ticks.flatMap((tick) => [
      rule(tick, tick === 1 ? 'level' : 'grid'),
      text(xOf(tick), TOP - 8, tick < 1 ? `1/${1 / tick}` : String(tick), 'middle', 'small'),
    ]),
    rule(limit, 'target'),
    ...bars.flatMap(drawBar),
  ];
}

function drawLegend(): string[] {
  const swatch = (x: number, classes: string, label: string) => [
    element('rect', { class: classes, x, y: 32, width: 18, height: BAR_HEIGHT }),
    text(x + 24, 41, label),
  ];
  return [
    text(12, 20, "Millrace's median over Apache Kafka's, on a logarithmic scale", 'start', 'title'),
    ...DEPLOYMENTS.flatMap((deployment, series) => swatch(12 + 95 * series, `series${series}`, deployment)),
    ...swatch(208, 'series0 hollow', 'client-bound: judged on CPU'),
    element('line', { class: 'target', x1: 425, x2: 445, y1: 37, y2: 37 }),
    text(451, 41, 'target'),
    text(510, 41, '! misses it', 'start', 'missed'),
  ];
}

/** Each load row's ratios to Kafka, as SVG, over a line that describes the machine. Undefined if there are none. */
export function drawChart(figures: Figures, machine: string): string | undefined {
  const hasRatio = ({ throughput }: LoadRow) => throughput.ratio !== undefined;
  const allSeries = DEPLOYMENTS.map((deployment) => loadRowsOf(figures, deployment).filter(hasRatio));
  const measured = new Set(allSeries.flat().map(({ name }) => name));
  const names = WORKLOADS.map(({ name }) => name).filter((name) => measured.has(name));
  if (names.length === 0) return undefined;

  const barsOf = ({ key }: Panel): Bar[] =>
    allSeries.flatMap((rows, series) =>
      rows.flatMap((row) => {
        const ratio = row[key]?.ratio;
        const y = TOP + ROW_HEIGHT * names.indexOf(row.name) + 4 + series * (BAR_HEIGHT + 2);
        return ratio === undefined ? [] : { y, series, ratio, isJudged: key !== 'throughput' || !row.isClientBound };
      }),
    );
  const [width, bottom] = [NAMES_WIDTH + PANELS.length * PANEL_WIDTH, TOP + names.length * ROW_HEIGHT];
  const height = bottom + 30;
  const parts = [
    '<title>Millrace beside Apache Kafka: throughput, CPU and p99 latency in each row of the benchmark</title>',
    `<style>${STYLE}\n</style>`,
    element('rect', { class: 'paper', width, height, rx: 6 }),
    ...drawLegend(),
    ...names.flatMap((name, index) => {
      const y = TOP + index * ROW_HEIGHT;
      const stripe = element('rect', { class: 'stripe', y, width, height: ROW_HEIGHT });
      return [...(index % 2 === 0 ? [stripe] : []), text(12, y + ROW_HEIGHT / 2 + 4, name)];
    }),
    ...PANELS.flatMap((panel, index) => drawPanel(panel, barsOf(panel), NAMES_WIDTH + index * PANEL_WIDTH, bottom)),
    text(12, bottom + 20, `${machine.replace(/[<&]/g, ' ')} A Millrace broker is one event loop.`),
  ];
  const frame = { xmlns: 'http://www.w3.org/2000/svg', viewBox: `0 0 ${width} ${height}`, width, height, role: 'img' };
  return `${element('svg', frame, `\n${parts.join('\n')}\n`)}\n`;
}
