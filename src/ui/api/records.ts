import type { Change } from './call';

export interface RecordCalls {
  produce: Change<{ readonly topic: string; readonly value: string }, { readonly offset: number }>;
}
