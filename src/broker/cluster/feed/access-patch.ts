import { MillraceError } from '../../../base/millrace-error';
import { changedAccess, type AccessEntry, type AccessImage } from '../../../metadata/access-image';
import { accessNodeData, parseAccessNode } from '../../../metadata/access-layout';
import type { ImagePatch } from '../../../protocol/internal/fetch-image';

type AccessPatch = Pick<ImagePatch, 'removedAccessPaths' | 'accessNodes'>;

/** `paths` has every entry in which the two may differ. */
export function accessPatch(from: AccessImage, to: AccessImage, paths: Iterable<string>): AccessPatch {
  const patch: AccessPatch = { removedAccessPaths: [], accessNodes: [] };
  for (const path of new Set(paths)) {
    const entry = to.entries.get(path);
    if (entry === from.entries.get(path)) continue;
    if (entry === undefined) patch.removedAccessPaths.push(path);
    else patch.accessNodes.push({ path, data: Buffer.from(accessNodeData(entry)) });
  }
  return patch;
}

/** Undefined for a patch that doesn't fit. A snapshot changes only what differs from `known`. */
export function patchedAccess(known: AccessImage, patch: ImagePatch): AccessImage | undefined {
  const removedPaths = patch.isSnapshot ? [...known.entries.keys()] : patch.removedAccessPaths;
  if (removedPaths.some((path) => !known.entries.has(path))) return undefined;
  const changes = new Map<string, AccessEntry | null>(removedPaths.map((path) => [path, null]));
  try {
    for (const { path, data } of patch.accessNodes) {
      const [entry, text] = [known.entries.get(path), data.toString()];
      if (entry !== undefined && accessNodeData(entry) === text) changes.delete(path);
      else changes.set(path, parseAccessNode(path, text));
    }
  } catch (error) {
    if (error instanceof MillraceError) return undefined;
    throw error;
  }
  return changedAccess(known, changes);
}
