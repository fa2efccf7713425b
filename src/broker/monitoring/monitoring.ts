import type { Host } from '../../ports/host';
import type { Route } from '../../rpc/route';
import type { RpcObserver } from '../../rpc/rpc-observer';
import type { RpcServer } from '../../rpc/rpc-server';
import type { BrokerSasl } from '../authentication/broker-sasl';
import type { Limits } from '../limits/limits-assembly';
import type { Replication } from '../replica-assembly';
import type { BrokerParts } from '../routes/route-table';
import type { BrokerSettings } from '../settings/broker-settings';
import type { BrokerTls } from '../tls/broker-tls';

export interface Watched extends BrokerParts {
  readonly replication: Replication;
  readonly server: RpcServer;
  readonly limits: Limits;
  readonly tls: BrokerTls;
  readonly sasl: BrokerSasl;
}

/** It opens first and closes last, so that it answers during a long recovery and a long stop. */
export interface Monitoring {
  readonly observer: RpcObserver | undefined;
  wrapRoute(route: Route): Route;
  /** The broker serves requests from now on. */
  watch(parts: Watched): void;
  stopping(): void;
  close(): Promise<void>;
}

export const openMonitoring: (settings: BrokerSettings, host: Host) => Promise<Monitoring> = () =>
  Promise.resolve({
    observer: undefined,
    wrapRoute: (route) => route,
    watch: () => undefined,
    stopping: () => undefined,
    close: () => Promise.resolve(),
  });
