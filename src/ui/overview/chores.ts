import { messageOf } from '../../base/millrace-error';
import type { Logger } from '../../ports/logger';

/** Jobs that may outlast the sample that starts them. One of each name runs at a time, so none pile up. */
export class Chores {
  private readonly running = new Set<string>();

  constructor(
    private readonly logger: Logger,
    private readonly closing: AbortSignal,
  ) {}

  /** Resolves when the job ends, or at once if its forerunner still runs. It never rejects. */
  async start(name: string, job: () => Promise<void>): Promise<void> {
    if (this.running.has(name)) return;
    this.running.add(name);
    try {
      await job();
    } catch (error) {
      if (!this.closing.aborted) this.logger.warn('A part of a sample failed', { name, error: messageOf(error) });
    } finally {
      this.running.delete(name);
    }
  }
}
