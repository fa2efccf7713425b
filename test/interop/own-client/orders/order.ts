export interface Order {
  /** Counts from 0 over all customers. */
  readonly id: number;
  readonly trait?: 'slow' | 'bad' | undefined;
}

export const SESSION_TIMEOUT_MS = 4000;
export const SLOW_ORDER_MS = SESSION_TIMEOUT_MS + 1000;
export const BAD_ORDER_MESSAGE = 'This order makes no sense';
