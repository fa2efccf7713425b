import type { ImageSource } from '../../../metadata/cluster-image';
import { yieldTurn } from '../../../ports/clock';
import type { Host } from '../../../ports/host';
import { compileTopicPattern, matchingTopics } from './topic-pattern';

/** After this long, a pattern goes to the back of the queue, so that a slow one can't hold up the others. */
const QUANTUM_MS = 50;

export interface Matching {
  cancel(): void;
}

interface Job {
  readonly source: string;
  readonly done: (matches: ReadonlySet<string>) => void;
  readonly names: Iterator<string>;
  readonly matches: Set<string>;
  isFinished: boolean;
}

/** Matches one pattern at a time for the whole broker, so that any number of them take one slice of each turn. */
export class PatternMatcher {
  /** Grows whenever a topic is created, or the ACLs change. */
  changeCount = 0;
  /** In the order of their turns. A cancelled one goes at once, however long the others take. */
  private readonly jobs = new Set<Job>();
  private isWorking = false;

  constructor(
    private readonly imageSource: ImageSource,
    private readonly host: Pick<Host, 'clock' | 'regularExpressions'>,
  ) {}

  /** The message for the client, if the pattern can't be used. */
  faultOf(source: string): string | undefined {
    const pattern = compileTopicPattern(source, this.host);
    return typeof pattern === 'string' ? pattern : undefined;
  }

  /** Against the topics that exist now. */
  match(source: string, done: Job['done']): Matching {
    const job: Job = {
      source,
      done,
      names: this.imageSource.image.topics.keys(),
      matches: new Set(),
      isFinished: false,
    };
    this.jobs.add(job);
    if (!this.isWorking) void this.work();
    return { cancel: () => this.jobs.delete(job) };
  }

  private async work(): Promise<void> {
    this.isWorking = true;
    for (const job of this.jobs) {
      await yieldTurn(this.host.clock);
      if (this.jobs.has(job)) await this.advance(job);
      if (!this.jobs.delete(job)) continue;
      if (job.isFinished) job.done(job.matches);
      else this.jobs.add(job);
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
