import type { Address } from './network';

export type Labels = Readonly<Record<string, string>>;

export interface Sample {
  /** Any text will do as a value: the endpoint escapes it. */
  readonly labels: Labels;
  readonly value: number;
  /** Which part of a histogram it is. */
  readonly suffix?: '_bucket' | '_sum' | '_count';
}

export interface MetricDefinition {
  readonly type: 'counter' | 'gauge' | 'histogram';
  readonly help: string;
}

export interface MetricFamily extends MetricDefinition {
  readonly name: string;
  readonly samples: readonly Sample[];
}

export interface MetricsSource {
  readiness(): { readonly isReady: boolean; readonly state: string };
  /** Never called while an earlier call is under way. */
  collect(): Promise<MetricFamily[]>;
}

export interface MetricsEndpoint {
  readonly port: number;
  close(): Promise<void>;
}

export interface Metrics {
  /** Serves the source, and the process's own figures, over HTTP. Rejects with a MillraceError. */
  serve(address: Address, source: MetricsSource): Promise<MetricsEndpoint>;
}
