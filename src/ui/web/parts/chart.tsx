import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import uPlot from 'uplot';
import type { Timeline } from '../../api/call';
import { localTime, UNKNOWN, visible } from '../format';
import { useTheme } from '../frame/use-theme';

const HEIGHT = 200;
/** As many as theme.css has. */
const LINE_COLOURS = 8;

interface ChartProps {
  readonly label: string;
  readonly timeline: Timeline;
  readonly format: (value: number) => string;
}

/** Its legend has the values under the pointer, or else the latest. */
export function Chart(props: ChartProps): VNode {
  if (props.timeline.timesMs.length > 1 && props.timeline.lines.length > 0) return <DrawnChart {...props} />;
  return <div class="chart state">The chart starts once there are two samples.</div>;
}

function DrawnChart({ label, timeline, format }: ChartProps): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  const theme = useTheme();
  const labels = timeline.lines.map((line) => visible(line.label));
  const data = [timeline.timesMs, ...timeline.lines.map(({ values }) => values)] as unknown as uPlot.AlignedData;

  useEffect(() => {
    const element = frame.current;
    if (element === null) return undefined;
    const drawn = new uPlot(optionsFor(element, labels, format), data, element);
    const resizing = new ResizeObserver(() => drawn.setSize({ width: element.clientWidth, height: HEIGHT }));
    resizing.observe(element);
    plot.current = drawn;
    return () => {
      resizing.disconnect();
      drawn.destroy();
    };
  }, [theme, JSON.stringify(labels)]);
  useEffect(() => plot.current?.setData(data), [timeline]);

  return <div ref={frame} class="chart" role="figure" aria-label={label} />;
}

/** A sample between two gaps has no line to be a part of. */
function lonePoints(plot: uPlot, line: number): number[] {
  const values = Array.from(plot.data[line] ?? []);
  const isKnown = (index: number): boolean => typeof values[index] === 'number';
  return [...values.keys()].filter((index) => isKnown(index) && !isKnown(index - 1) && !isKnown(index + 1));
}

function optionsFor(element: HTMLElement, labels: readonly string[], format: ChartProps['format']): uPlot.Options {
  const style = getComputedStyle(element);
  const colour = (name: string): string => style.getPropertyValue(name);
  const axis = { stroke: colour('--muted'), font: `11px ${style.fontFamily}`, ticks: { show: false } };
  const shown =
    (write: (value: number) => string): uPlot.Series.Value =>
    (plot, _value, line, index) => {
      const values = plot.data[line] ?? [];
      const value = values[index ?? values.length - 1];
      return typeof value === 'number' ? write(value) : UNKNOWN;
    };
  const clock = (ms: number): string => localTime(ms).slice(11, 19);
  return {
    width: element.clientWidth,
    height: HEIGHT,
    ms: 1,
    padding: [10, 24, 0, 0],
    cursor: { y: false, drag: { x: false, y: false } },
    scales: { y: { range: (_plot, _min, max) => [0, Math.max(1, max * 1.1)] } },
    axes: [
      { ...axis, size: 26, space: 90, grid: { show: false }, values: (_plot, times) => times.map(clock) },
      { ...axis, size: 62, grid: { stroke: colour('--line'), width: 1 }, values: (_plot, ticks) => ticks.map(format) },
    ],
    series: [
      { label: 'At', value: shown(clock) },
      ...labels.map((label, index) => {
        const stroke = colour(`--chart-${(index % LINE_COLOURS) + 1}`);
        const fill = labels.length === 1 ? `${stroke}22` : undefined;
        return {
          label,
          stroke,
          fill,
          width: 2,
          points: { show: false, filter: lonePoints, fill: stroke },
          value: shown(format),
        };
      }),
    ],
  };
}
