/** Puts one listener on a signal however many calls share it, since Node warns of a leak past ten. */
export class Signals {
  private readonly waiting = new Map<AbortSignal, { callbacks: Set<() => void>; listener: () => void }>();

  /** Until the result is called. */
  listen(signal: AbortSignal, callback: () => void): () => void {
    const callbacks = this.waiting.get(signal)?.callbacks ?? new Set();
    const listener = this.waiting.get(signal)?.listener ?? ((): void => callbacks.forEach((each) => each()));
    if (callbacks.size === 0) {
      signal.addEventListener('abort', listener);
      this.waiting.set(signal, { callbacks, listener });
    }
    callbacks.add(callback);
    return () => {
      callbacks.delete(callback);
      if (callbacks.size > 0) return;
      signal.removeEventListener('abort', listener);
      this.waiting.delete(signal);
    };
  }
}
