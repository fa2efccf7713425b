import type { Nothing, Query } from './call';

export interface OverviewCalls {
  overview: Query<Nothing, { readonly clusterId: string | null; readonly brokerIds: readonly number[] }>;
}
