import { required } from '../../base/assert';
import { keyOf, type AccessEntry, type AccessImage } from '../../metadata/access-image';
import { accessNodeData } from '../../metadata/access-layout';
import type { ImageDelta } from '../../metadata/image-delta';

/** Of the entries of one kind. */
export interface Tally {
  count: number;
  bytes: number;
}

export function storedBytesOf(entry: AccessEntry): number {
  return Buffer.byteLength(accessNodeData(entry));
}

/** An index and totals of the ACLs, credentials and quotas, kept in step with the image so that no request has to walk it. */
export class AccessCensus {
  readonly tallies: Readonly<Record<AccessEntry['kind'], Tally>> = {
    acl: { count: 0, bytes: 0 },
    scram: { count: 0, bytes: 0 },
    quota: { count: 0, bytes: 0 },
  };
  private readonly pathsByKey = new Map<string, string>();

  constructor(access: AccessImage) {
    for (const [path, entry] of access.entries) this.add(path, entry);
  }

  pathOf(key: string): string | undefined {
    return this.pathsByKey.get(key);
  }

  update(before: AccessImage, delta: ImageDelta): void {
    for (const change of delta) {
      if (change.type !== 'access') continue;
      const { removedPath, added } = change;
      if (removedPath !== undefined) this.remove(required(before.entries.get(removedPath), 'a removed entry'));
      if (added !== undefined) this.add(added.path, added.entry);
    }
  }

  private add(path: string, entry: AccessEntry): void {
    this.pathsByKey.set(keyOf(entry), path);
    this.tallies[entry.kind].count++;
    this.tallies[entry.kind].bytes += storedBytesOf(entry);
  }

  private remove(entry: AccessEntry): void {
    this.pathsByKey.delete(keyOf(entry));
    this.tallies[entry.kind].count--;
    this.tallies[entry.kind].bytes -= storedBytesOf(entry);
  }
}
