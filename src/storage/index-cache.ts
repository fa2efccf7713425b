export interface LoadedIndex {
  readonly memoryBytes: number;
  unload(): void;
}

/** Bounds the memory that the indexes of rolled segments take, for a whole broker. */
export class IndexCache {
  /** The least recently used comes first. */
  private readonly bytesByIndex = new Map<LoadedIndex, number>();
  private totalBytes = 0;

  constructor(private readonly maxBytes: number) {}

  /** The newest stays, whatever its size. Adding one again changes nothing. */
  add(index: LoadedIndex): void {
    if (this.bytesByIndex.has(index)) return;
    this.totalBytes += index.memoryBytes;
    for (const oldest of this.bytesByIndex.keys()) {
      if (this.totalBytes <= this.maxBytes) break;
      this.forget(oldest);
      oldest.unload();
    }
    this.bytesByIndex.set(index, index.memoryBytes);
  }

  touch(index: LoadedIndex): void {
    const bytes = this.bytesByIndex.get(index);
    if (bytes === undefined) return;
    this.bytesByIndex.delete(index);
    this.bytesByIndex.set(index, bytes);
  }

  forget(index: LoadedIndex): void {
    this.totalBytes -= this.bytesByIndex.get(index) ?? 0;
    this.bytesByIndex.delete(index);
  }
}
