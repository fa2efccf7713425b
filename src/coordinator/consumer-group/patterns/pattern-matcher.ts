import { Queue } from '../../../base/queue';
import type { ImageSource } from '../../../metadata/cluster-image';
import { yieldTurn } from '../../../ports/clock';
import type { Host } from '../../../ports/host';
import { compileTopicPattern, matchingTopics } from './topic-pattern';

/** After this long, a pattern goes to the back of the queue, so that a slow one can't hold up the others. */
const QUANTUM_MS = 50;

export interface MatchRequest {
  readonly source: string;
  isWanted(): boolean;
  done(matches: ReadonlySet<string>): void;
}

interface Job extends MatchRequest {
  readonly names: Iterator<string>;
  readonly matches: Set<string>;
  isFinished: boolean;
}

/** Matches one pattern at a time for the whole broker, so that any number of them take one slice of each turn. */
export class PatternMatcher {
  /** Grows whenever a topic is created. */
  changeCount = 0;
  private readonly jobs = new Queue<Job>();
  private isWorking = false;
  private isClosed = false;

  constructor(
    private readonly imageSource: ImageSource,
    private readonly host: Pick<Host, 'clock' | 'regularExpressions'>,
  ) {}

  /** The message for the client, if the pattern can't be used. */
  faultOf(source: string): string | undefined {
    const pattern = compileTopicPattern(source, this.host);
    return typeof pattern === 'string' ? pattern : undefined;
  }

  match(request: MatchRequest): void {
    this.jobs.push({ ...request, names: this.imageSource.image.topics.keys(), matches: new Set(), isFinished: false });
    if (!this.isWorking) void this.work();
  }

  close(): void {
    this.isClosed = true;
  }

  private async work(): Promise<void> {
    this.isWorking = true;
    for (let job = this.jobs.shift(); job !== undefined && !this.isClosed; job = this.jobs.shift()) {
      if (!job.isWanted()) continue;
      await yieldTurn(this.host.clock);
      await this.advance(job);
      if (!job.isFinished) this.jobs.push(job);
      else if (job.isWanted()) job.done(job.matches);
    }
    this.isWorking = false;
  }

  private async advance(job: Job): Promise<void> {
    const pattern = compileTopicPattern(job.source, this.host);
    // Only a stored pattern can be over the limits. It matches nothing.
    if (typeof pattern === 'string') job.isFinished = true;
    else for (const name of await matchingTopics(pattern, this.quantumOf(job), this.host)) job.matches.add(name);
  }

  private *quantumOf(job: Job): Generator<string> {
    const { clock } = this.host;
    const endMs = clock.monotonicMs() + QUANTUM_MS;
    do {
      const next = job.names.next();
      job.isFinished = next.done === true;
      if (next.done === true) return;
      yield next.value;
    } while (clock.monotonicMs() < endMs);
  }
}
