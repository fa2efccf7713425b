import type { Random } from '../../ports/random';
import { KeyDigest } from './key-digest';

/** A key's digest, and its offset. That is counted from one before the map's first, so that 0 marks a free slot. */
const SLOT_WORDS = 5;
const OFFSET_WORD = 4;
const SLOT_BYTES = SLOT_WORDS * 4;
const MAX_LOAD = 0.8;
const MAX_OFFSET_SPAN = 2 ** 31 - 2;
/** Keeps every index into the table a small integer. */
const MAX_TABLE_BYTES = 2 ** 31;

/** Unlike a plain buffer, it hands its pages back when it is told to, and not at some later garbage collection. */
const ResizableBuffer = ArrayBuffer as unknown as new (
  bytes: number,
  options: { maxByteLength: number },
) => ArrayBuffer & { resize(bytes: number): void };

/** The latest offset of each key in a stretch of a log, in a table of fixed size. */
export class KeyMap {
  size = 0;

  private readonly digest: KeyDigest;
  private readonly memory: InstanceType<typeof ResizableBuffer>;
  private readonly table: Int32Array;
  private readonly slotCount: number;
  private readonly capacity: number;

  /** It takes no more than the offsets from `firstOffset` up to `endOffset` can need, and holds one key at least. */
  constructor(
    private readonly firstOffset: number,
    endOffset: number,
    maxBytes: number,
    random: Random,
  ) {
    const affordableSlots = Math.floor(Math.min(maxBytes, MAX_TABLE_BYTES) / SLOT_BYTES);
    this.slotCount = Math.max(2, Math.min(affordableSlots, Math.ceil((endOffset - firstOffset + 1) / MAX_LOAD)));
    this.capacity = Math.floor(this.slotCount * MAX_LOAD);
    const bytes = this.slotCount * SLOT_BYTES;
    this.memory = new ResizableBuffer(bytes, { maxByteLength: bytes });
    this.table = new Int32Array(this.memory, 0, this.slotCount * SLOT_WORDS);
    this.digest = new KeyDigest(random);
  }

  get memoryBytes(): number {
    return this.memory.byteLength;
  }

  /** Offsets come in rising order. False, with nothing changed, when there is no room. */
  put(bytes: Uint8Array, keyStart: number, keyEnd: number, offset: number): boolean {
    if (offset - this.firstOffset > MAX_OFFSET_SPAN) return false;
    const { table } = this;
    const at = this.find(bytes, keyStart, keyEnd);
    if (table[at + OFFSET_WORD] === 0) {
      if (this.size === this.capacity) return false;
      this.size++;
      for (let word = 0; word < OFFSET_WORD; word++) table[at + word] = this.digest.words[word] ?? 0;
    }
    table[at + OFFSET_WORD] = offset - this.firstOffset + 1;
    return true;
  }

  hasLater(bytes: Uint8Array, keyStart: number, keyEnd: number, offset: number): boolean {
    if (this.size === 0) return false;
    const stored = this.table[this.find(bytes, keyStart, keyEnd) + OFFSET_WORD] ?? 0;
    return stored !== 0 && this.firstOffset + stored - 1 > offset;
  }

  /** It can't be used afterwards. */
  free(): void {
    this.memory.resize(0);
  }

  /** Where the key's slot is, or else the free one that it would take. */
  private find(bytes: Uint8Array, keyStart: number, keyEnd: number): number {
    const { table, digest, slotCount } = this;
    digest.compute(bytes, keyStart, keyEnd);
    const { words } = digest;
    const first = words[0] ?? 0;
    const endAt = slotCount * SLOT_WORDS;
    let at = (((words[1] ?? 0) & 0x3fffffff) % slotCount) * SLOT_WORDS;
    while (table[at + OFFSET_WORD] !== 0) {
      if (table[at] === first && table[at + 1] === words[1] && table[at + 2] === words[2] && table[at + 3] === words[3])
        break;
      at += SLOT_WORDS;
      if (at === endAt) at = 0;
    }
    return at;
  }
}
