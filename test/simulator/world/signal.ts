/** Tells whoever listens of one kind of event, at the very moment. */
export class Signal<Details extends unknown[] = []> {
  private listeners: ((...details: Details) => void)[] = [];

  /** Returns the function that stops the listening. */
  listen(listener: (...details: Details) => void) {
    this.listeners = [...this.listeners, listener];
    return () => void (this.listeners = this.listeners.filter((other) => other !== listener));
  }

  emit(...details: Details) {
    for (const listener of this.listeners) listener(...details);
  }
}
