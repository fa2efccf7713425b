import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { ClientEvents } from '../../client/api/events';
import type { Terminal } from '../shell/terminal';
import { Tally } from './tally';

/** Listens to one client for `--print-metrics`. */
export class ClientMetrics {
  /** In milliseconds. */
  readonly requests = new Tally();
  private readonly stops: (() => void)[] = [];

  /** Only the requests of `api` count. */
  constructor(
    private readonly clientId: string,
    api: string,
  ) {
    this.on('millrace:request', (request) => {
      if (request.api === api) this.requests.add(request.durationMs);
    });
  }

  on<Name extends keyof ClientEvents>(name: Name, listener: (event: ClientEvents[Name]) => void): void {
    const filtered = (message: unknown): void => {
      const event = message as ClientEvents[Name];
      if (event.clientId === this.clientId) listener(event);
    };
    subscribe(name, filtered);
    this.stops.push(() => unsubscribe(name, filtered));
  }

  stop(): void {
    for (const stop of this.stops.splice(0)) stop();
  }

  /** `values` are by Kafka's names, within its `group` of metrics. */
  print(terminal: Terminal, isJson: boolean, group: string, values: Readonly<Record<string, number>>): void {
    if (isJson) {
      terminal.printJson({ type: 'metrics', metrics: values });
      return;
    }
    const rows = Object.entries(values)
      .map(([name, value]) => ({ label: `${group}:${name}:{client-id=${this.clientId}}`, value }))
      .sort((left, right) => (left.label < right.label ? -1 : 1));
    const width = Math.max(...rows.map(({ label }) => label.length));
    terminal.print();
    terminal.print(`${'Metric Name'.padEnd(width)}   Value`);
    for (const { label, value } of rows) terminal.print(`${label.padEnd(width)} : ${value.toFixed(3)}`);
  }
}
