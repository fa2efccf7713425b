import type { Diagnostics, EventChannel, TraceChannel } from '../ports/diagnostics';
import type { ClientEvents, ClientTraces } from './api/events';

export type Events<Name extends keyof ClientEvents> = EventChannel<ClientEvents[Name]>;
export type Traces<Name extends keyof ClientTraces> = TraceChannel<ClientTraces[Name]>;

export function eventChannel<Name extends keyof ClientEvents>(diagnostics: Diagnostics, name: Name): Events<Name> {
  return diagnostics.channel(name);
}

export function traceChannel<Name extends keyof ClientTraces>(diagnostics: Diagnostics, name: Name): Traces<Name> {
  return diagnostics.tracingChannel(name);
}
