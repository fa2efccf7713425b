import { converseWith } from '../peers/conversation';
import type { Program } from '../peers/program';
import type { OpenDriver } from './commands';

export function programDriver(start: (bootstrapServers: string) => Promise<Program>): OpenDriver {
  return async (bootstrapServers, emit) => converseWith(await start(bootstrapServers), emit);
}
