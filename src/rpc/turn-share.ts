import type { Clock } from '../ports/clock';

/** What the costly requests in one line may take of a turn of the event loop. */
const COSTLY_MS_PER_TURN = 3;
/** A request is cheap if it takes no longer than this, plus the time that its bytes are worth, plus the slack. */
const CHEAP_MS = 0.25;
const CHEAP_MS_PER_BYTE = 10 / 1_000_000;
/** Requests that are sent back to back share it, or a long run of nearly costly ones would never wait. */
const SLACK_MS = 0.75;
/** A costly request raises its API's level by two, and a cheap one lowers it by one. So one hiccup changes nothing. */
const COSTLY_LEVEL = 3;
const MAX_LEVEL = 12;
/** In a row, so that a flood of connections can't stop costly requests. */
const MAX_TURNS_FOR_ACCEPTING = 16;

export interface Contender {
  /** By API key. Made at its first request. */
  costLevels: Map<number, number> | undefined;
  /** By its current run of requests. It sets this to 0 when a request arrives with none waiting before it. */
  usedSlackMs: number;
  resume(): void;
}

/**
 * A few bytes can ask for much work, such as the metadata of every partition. Connections that keep asking for it take
 * turns, a few in each turn of the event loop, so that the others' requests don't wait for all of theirs.
 */
export class TurnShare {
  /** For a connection's first request of an API. */
  private readonly commonLevels = new Map<number, number>();
  /** Those whose own level is below the top. A busy machine can make any request look costly, so they have a short line. */
  private readonly suspects = new Set<Contender>();
  private readonly regulars = new Set<Contender>();
  /** Those at their first request of an API that others have made costly. They and the regulars go first in turn. */
  private readonly newcomers = new Set<Contender>();
  private newcomersLead = false;
  private served: Contender | undefined;
  private spentMs = 0;
  private turnQueued = false;
  private hasAccepted = false;
  private turnsForAccepting = 0;

  constructor(private readonly clock: Clock) {}

  /** After a refusal the contender hears `resume`, in its turn. */
  mayStart(contender: Contender, apiKey: number): boolean {
    const isFirst = this.suspects.size + this.regulars.size + this.newcomers.size === 0 || this.served === contender;
    if (isFirst && this.spentMs <= COSTLY_MS_PER_TURN) return true;
    const ownLevel = contender.costLevels?.get(apiKey);
    if ((ownLevel ?? this.commonLevels.get(apiKey) ?? 0) < COSTLY_LEVEL) return true;
    if (ownLevel === undefined) this.newcomers.add(contender);
    else (ownLevel < MAX_LEVEL ? this.suspects : this.regulars).add(contender);
    this.queueTurn();
    return false;
  }

  ran(contender: Contender, apiKey: number, requestBytes: number, durationMs: number): void {
    const neededSlackMs = contender.usedSlackMs + durationMs - CHEAP_MS - requestBytes * CHEAP_MS_PER_BYTE;
    const isCostly = neededSlackMs > SLACK_MS;
    contender.usedSlackMs = Math.min(Math.max(neededSlackMs, 0), SLACK_MS);
    const levels = (contender.costLevels ??= new Map<number, number>());
    const level = levels.get(apiKey);
    if (!isCostly && level === 0) return;
    const commonLevel = this.commonLevels.get(apiKey) ?? 0;
    levels.set(apiKey, nextLevel(level ?? (isCostly ? commonLevel : 0), isCostly));
    this.commonLevels.set(apiKey, nextLevel(commonLevel, isCostly));
    if (!isCostly) return;
    this.spentMs += durationMs;
    this.queueTurn();
  }

  /** Node accepts one connection in each turn. More may be waiting, so the next turn is kept short. */
  accepted(): void {
    if (this.turnQueued) this.hasAccepted = true;
  }

  private queueTurn(): void {
    if (this.turnQueued) return;
    this.turnQueued = true;
    this.clock.nextTurn(() => {
      this.turnQueued = false;
      const suspectsMs = this.serve(this.suspects);
      this.spentMs = suspectsMs + this.serveOthers();
    });
  }

  /** Returns the time that it spent. */
  private serveOthers(): number {
    const { newcomers, regulars, hasAccepted } = this;
    this.hasAccepted = false;
    if (hasAccepted && this.turnsForAccepting++ < MAX_TURNS_FOR_ACCEPTING) {
      this.queueTurn();
      return 0;
    }
    this.turnsForAccepting = 0;
    this.newcomersLead = !this.newcomersLead;
    return this.newcomersLead ? this.serve(newcomers, regulars) : this.serve(regulars, newcomers);
  }

  /** Returns the time that it spent. */
  private serve(...lines: Set<Contender>[]): number {
    this.spentMs = 0;
    for (const line of lines) {
      for (const contender of line) {
        if (this.spentMs > COSTLY_MS_PER_TURN) break;
        line.delete(contender);
        this.served = contender;
        contender.resume();
      }
    }
    this.served = undefined;
    return this.spentMs;
  }
}

function nextLevel(level: number, isCostly: boolean): number {
  return isCostly ? Math.min(level + 2, MAX_LEVEL) : Math.max(level - 1, 0);
}
