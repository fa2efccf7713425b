import type { MetadataSession, MetadataStore } from '../../ports/metadata-store';

/** One run's use of the metadata store. A cut ends its session at once, where ZooKeeper would take seconds. */
export class StoreLink implements MetadataStore {
  private session: MetadataSession | undefined;
  /** Set while it is cut. */
  private mended: Promise<void> | undefined;
  private onMended: (() => void) | undefined;

  constructor(private readonly store: MetadataStore) {}

  /** A broker has one session at a time. */
  async openSession(): Promise<MetadataSession> {
    while (true) {
      await this.mended;
      this.session = await this.store.openSession();
      if (this.mended === undefined) return this.session;
      await this.close();
    }
  }

  async close(): Promise<void> {
    await this.session?.close();
  }

  cut(): Promise<void> {
    this.mended ??= new Promise((resolve) => (this.onMended = resolve));
    return this.close();
  }

  mend(): void {
    this.mended = undefined;
    this.onMended?.();
  }
}
