/** Check `hasSubscribers` before building a message, so that an unheard event costs nothing. */
export interface EventChannel<Message> {
  readonly hasSubscribers: boolean;
  publish(message: Message): void;
}

/** Tells subscribers when a job starts and ends, and lets them give it a context to run in. */
export interface TraceChannel<Context> {
  readonly hasSubscribers: boolean;
  tracePromise<Result>(job: () => Promise<Result>, context: Context): Promise<Result>;
}

export interface Diagnostics {
  channel<Message>(name: string): EventChannel<Message>;
  tracingChannel<Context>(name: string): TraceChannel<Context>;
}
