import { errorNameOf } from '../../protocol/error-codes';
import type { Api, ResponseInputOf } from '../../protocol/schema/api';
import type { RpcObserver } from '../../rpc/rpc-observer';
import { Durations } from './durations';
import { countErrors, errorPathsOf, type ErrorPaths } from './reply-errors';
import type { Scrape } from './scrape';

interface ApiCounts {
  readonly api: string;
  readonly errorPaths: ErrorPaths;
  readonly errors: Map<number, number>;
  readonly durations: Durations;
  bytes: number;
}

/** Counts by API and by listener. Nothing that a client chooses becomes a label. */
export class RequestCounts implements RpcObserver {
  private readonly byKey: (ApiCounts | undefined)[] = [];
  private readonly byListener: ReadonlyMap<string, { opened: number; closed: number }>;

  constructor(apis: readonly Api[], listenerNames: readonly string[]) {
    for (const { key, name, response } of apis) {
      const errorPaths = errorPathsOf(response);
      this.byKey[key] = { api: name, errorPaths, errors: new Map(), durations: new Durations(), bytes: 0 };
    }
    this.byListener = new Map(listenerNames.map((name) => [name, { opened: 0, closed: 0 }]));
  }

  connectionOpened(listenerName: string): void {
    const counts = this.byListener.get(listenerName);
    if (counts !== undefined) counts.opened++;
  }

  connectionClosed(listenerName: string): void {
    const counts = this.byListener.get(listenerName);
    if (counts !== undefined) counts.closed++;
  }

  answered(apiKey: number, durationMs: number, requestBytes: number, response: ResponseInputOf<Api> | undefined): void {
    const counts = this.byKey[apiKey];
    if (counts === undefined) return;
    counts.durations.add(durationMs);
    counts.bytes += requestBytes;
    if (response !== undefined) countErrors(counts.errorPaths, response, counts.errors);
  }

  report(scrape: Scrape): void {
    for (const [listener, { opened, closed }] of this.byListener) {
      scrape.add('connections', opened - closed, { listener });
      scrape.add('connections_opened_total', opened, { listener });
    }
    for (const counts of this.byKey) {
      if (counts === undefined || counts.durations.count === 0) continue;
      const { api, durations, bytes, errors } = counts;
      scrape.add('requests_total', durations.count, { api });
      scrape.add('request_bytes_total', bytes, { api });
      durations.report(scrape, 'request_duration_seconds', { api });
      for (const [code, count] of errors) {
        scrape.add('request_errors_total', count, { api, error: errorNameOf(code) ?? String(code) });
      }
    }
  }
}
