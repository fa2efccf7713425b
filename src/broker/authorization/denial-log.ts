import type { Host } from '../../ports/host';
import { AclOperation, ResourceType } from '../../protocol/acl-codes';
import type { Caller } from './authorizer';

export const WINDOW_MS = 60_000;
export const MAX_LINES = 100;
/** So that one noisy client doesn't hide the others. */
export const MAX_LINES_PER_PRINCIPAL = 20;
const MAX_SHOWN_CHARACTERS = 255;

function nameIn(table: Readonly<Record<string, number>>, code: number): string | undefined {
  return Object.keys(table).find((name) => table[name] === code);
}

/** Logs a denial once a minute, however often a client tries again. */
export class DenialLog {
  count = 0;
  private readonly toldByPrincipal = new Map<string, Set<string>>();
  private lineCount = 0;
  private windowEndMs = -Infinity;
  private countAtLastLine = 0;

  constructor(private readonly host: Pick<Host, 'clock' | 'logger'>) {}

  add({ principal, clientHost }: Caller, operation: AclOperation, type: ResourceType, name: string): void {
    this.count++;
    this.advanceWindow();
    const told = this.toldByPrincipal.get(principal) ?? new Set();
    if (this.lineCount >= MAX_LINES || told.size >= MAX_LINES_PER_PRINCIPAL) return;
    const resource = name.slice(0, MAX_SHOWN_CHARACTERS);
    const key = `${clientHost} ${operation} ${type} ${resource}`;
    if (told.has(key)) return;
    this.toldByPrincipal.set(principal, told.add(key));
    this.lineCount++;
    const unloggedBefore = this.count - this.countAtLastLine - 1;
    this.countAtLastLine = this.count;
    this.host.logger.warn('Denied an operation', {
      principal: principal.slice(0, MAX_SHOWN_CHARACTERS),
      host: clientHost,
      operation: nameIn(AclOperation, operation),
      resourceType: nameIn(ResourceType, type),
      resource,
      ...(unloggedBefore > 0 && { unloggedBefore }),
    });
  }

  private advanceWindow(): void {
    const nowMs = this.host.clock.monotonicMs();
    if (nowMs < this.windowEndMs) return;
    this.windowEndMs = nowMs + WINDOW_MS;
    this.toldByPrincipal.clear();
    this.lineCount = 0;
  }
}
