import type { promises } from 'node:fs';
import { endianness } from 'node:os';
import { PAGE_BYTES } from './lmdb-database';

// LMDB's data format 2, as 64-bit little-endian machines write it.
const IS_LAYOUT_KNOWN = endianness() === 'LE' && process.arch.includes('64');
const PAGE = { flags: 18, slotBytes: 20, headerBytes: 24 };
const KIND = { branch: 1, leaf: 2, overflow: 4, mask: 15 };
const NODE = { flags: 4, keyBytes: 6, headerBytes: 8, isBig: 1, linkBytes: 24 };
const META = { signature: Buffer.from('dec0efbe02000000', 'hex'), roots: [88, 136], transaction: 152 };
const META_PAGES = 2;
const NO_PAGE = 2n ** 64n - 1n;
const PAGES_PER_READ = 256;

/**
 * Whether each page that the trees reach is well formed. LMDB follows what it maps without a check, so a page of noise
 * would crash the process at every start. The file is read once, in order, and so before it is known which pages are free.
 */
export async function hasSoundPages(file: promises.FileHandle, fileBytes: number): Promise<boolean> {
  if (!IS_LAYOUT_KNOWN) return true;
  const pageCount = Math.floor(fileBytes / PAGE_BYTES);
  const isSound = new Uint8Array(pageCount);
  const links = new Map<number, number[]>();
  const chunk = Buffer.alloc(Math.min(pageCount, PAGES_PER_READ) * PAGE_BYTES);
  let waiting: number[] | undefined;
  for (let first = 0; first < pageCount; first += PAGES_PER_READ) {
    const { bytesRead } = await file.read(chunk, 0, chunk.length, first * PAGE_BYTES);
    if (first === 0) waiting = rootsOf(chunk);
    for (let start = 0, number = first; start + PAGE_BYTES <= bytesRead; start += PAGE_BYTES, number++) {
      const found = linksOf(chunk.subarray(start, start + PAGE_BYTES), number, pageCount);
      if (found !== undefined) isSound[number] = 1;
      if (found?.length) links.set(number, found);
    }
  }
  for (let number; (number = waiting?.pop()) !== undefined;) {
    if (isSound[number] !== 1) return false;
    // No page has two parents.
    isSound[number] = 0;
    waiting?.push(...(links.get(number) ?? []));
  }
  return waiting !== undefined;
}

/** Of the data and of the list of free pages, by the newer meta page. */
function rootsOf(head: Buffer): number[] | undefined {
  if (head.length < META_PAGES * PAGE_BYTES) return undefined;
  const [first, second] = [head, head.subarray(PAGE_BYTES)];
  if (![first, second].every((page) => page.indexOf(META.signature) === PAGE.headerBytes)) return undefined;
  const newer = first.readBigUInt64LE(META.transaction) < second.readBigUInt64LE(META.transaction) ? second : first;
  const roots = META.roots.map((offset) => newer.readBigUInt64LE(offset));
  return roots.filter((root) => root !== NO_PAGE).map(Number);
}

/** The pages that it points at, or undefined if it is malformed. */
function linksOf(page: Buffer, number: number, pageCount: number): number[] | undefined {
  if (page.readBigUInt64LE(0) !== BigInt(number)) return undefined;
  const kind = page.readUInt16LE(PAGE.flags) & KIND.mask;
  if (kind === KIND.overflow) return [];
  const slotsEnd = PAGE.headerBytes + page.readUInt16LE(PAGE.slotBytes);
  if ((kind !== KIND.branch && kind !== KIND.leaf) || slotsEnd > PAGE_BYTES) return undefined;
  const links: number[] = [];
  for (let slot = PAGE.headerBytes; slot + 2 <= slotsEnd; slot += 2) {
    const node = PAGE.headerBytes + page.readUInt16LE(slot);
    if (node < slotsEnd || node + NODE.headerBytes > PAGE_BYTES) return undefined;
    const keyEnd = node + NODE.headerBytes + page.readUInt16LE(node + NODE.keyBytes);
    if (kind === KIND.branch) {
      if (keyEnd > PAGE_BYTES) return undefined;
      links.push(page.readUIntLE(node, 6));
      continue;
    }
    const valueBytes = page.readUInt32LE(node);
    const isBig = (page.readUInt16LE(node + NODE.flags) & NODE.isBig) !== 0;
    if (keyEnd + (isBig ? NODE.linkBytes : valueBytes) > PAGE_BYTES) return undefined;
    if (!isBig) continue;
    const overflow = Number(page.readBigUInt64LE(keyEnd));
    if (overflow + (PAGE.headerBytes + valueBytes) / PAGE_BYTES > pageCount) return undefined;
    links.push(overflow);
  }
  return links;
}
