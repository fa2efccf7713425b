/** Steps that undo a start, run last first, one at a time, and only once. */
export class Teardown {
  private readonly steps: (() => unknown)[] = [];
  private running: Promise<void> | undefined;

  add(step: () => unknown): void {
    this.steps.push(step);
  }

  run(): Promise<void> {
    return (this.running ??= this.runFrom(this.steps.length - 1));
  }

  /** A step that fails must not keep the folder's lock, or anything else, from being released. */
  private async runFrom(index: number): Promise<void> {
    if (index < 0) return;
    try {
      await this.steps[index]?.();
    } finally {
      await this.runFrom(index - 1);
    }
  }
}
