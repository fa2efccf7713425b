import { setTimeout as delay } from 'node:timers/promises';

/** Runs `round` again and again, with a pause after each, until it is stopped or fails. */
export class InputFeed {
  #isStopped = false;
  readonly #feeding: Promise<void>;

  constructor(pauseMs: number, round: () => Promise<unknown>) {
    this.#feeding = (async () => {
      for (; !this.#isStopped; await delay(pauseMs)) await round();
    })();
    this.#feeding.catch(() => undefined);
  }

  /** Waits for the round under way. It rejects if any round has failed. */
  stop(): Promise<void> {
    this.#isStopped = true;
    return this.#feeding;
  }
}
