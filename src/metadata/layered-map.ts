/**
 * An immutable map whose changed copies share most of it: a base, and a small layer of changes that is folded in when
 * it outgrows the base's square root. A look-up, which is on the data path, stays two native ones.
 */
export class LayeredMap<K, V extends object> implements ReadonlyMap<K, V> {
  private constructor(
    private readonly base: ReadonlyMap<K, V>,
    /** Null hides an entry of the base. */
    private readonly layer: ReadonlyMap<K, V | null>,
    readonly size: number,
  ) {}

  /** `map` with the changes made, null deleting a key. Neither argument is modified. */
  static changed<K, V extends object>(map: ReadonlyMap<K, V>, changes: ReadonlyMap<K, V | null>): ReadonlyMap<K, V> {
    if (changes.size === 0) return map;
    const from = map instanceof LayeredMap ? (map as LayeredMap<K, V>) : new LayeredMap(map, new Map(), map.size);
    const layer = new Map(from.layer);
    let { size } = from;
    for (const [key, value] of changes) {
      size += Number(value !== null) - Number(from.has(key));
      layer.set(key, value);
    }
    const changed = new LayeredMap(from.base, layer, size);
    return layer.size ** 2 > from.base.size ? new Map(changed) : changed;
  }

  get(key: K): V | undefined {
    const changed = this.layer.get(key);
    return changed === undefined ? this.base.get(key) : (changed ?? undefined);
  }

  has(key: K): boolean {
    return this.get(key) !== undefined;
  }

  *entries(): MapIterator<[K, V]> {
    for (const key of this.base.keys()) {
      const value = this.get(key);
      if (value !== undefined) yield [key, value];
    }
    for (const [key, value] of this.layer) if (value !== null && !this.base.has(key)) yield [key, value];
  }

  *keys(): MapIterator<K> {
    for (const [key] of this) yield key;
  }

  *values(): MapIterator<V> {
    for (const [, value] of this) yield value;
  }

  forEach(visit: (value: V, key: K, map: ReadonlyMap<K, V>) => void): void {
    for (const [key, value] of this) visit(value, key, this);
  }

  [Symbol.iterator](): MapIterator<[K, V]> {
    return this.entries();
  }
}
