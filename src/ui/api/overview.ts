import type { Nothing, Query } from './call';

export interface OverviewCalls {
  overview: Query<Nothing, { readonly clusterId: string | null; readonly brokerIds: readonly number[] }>;
}

/** `silent`: the cluster lists it, but it doesn't answer the console. `down`: the cluster no longer lists it. */
export type BrokerState = 'up' | 'silent' | 'down';
