const MAX_EDITS = 3;

/** The known name that was most likely meant, if one is close. Case and the choice of separator count for nothing. */
export function nearestName(name: string, knownNames: Iterable<string>): string | undefined {
  const typed = letters(name);
  let nearest: string | undefined;
  let fewestEdits = Math.min(MAX_EDITS, Math.floor(typed.length / 3)) + 1;
  for (const known of knownNames) {
    const candidate = letters(known);
    if (Math.abs(candidate.length - typed.length) >= fewestEdits) continue;
    const edits = editDistance(typed, candidate);
    if (edits < fewestEdits) [nearest, fewestEdits] = [known, edits];
  }
  return nearest;
}

function letters(name: string): string {
  return name.toLowerCase().replace(/[._-]/g, '');
}

function editDistance(from: string, to: string): number {
  const row = Array.from({ length: to.length + 1 }, (_, index) => index);
  let distance = to.length;
  for (let fromIndex = 0; fromIndex < from.length; fromIndex++) {
    let diagonal = fromIndex;
    distance = fromIndex + 1;
    for (let toIndex = 0; toIndex < to.length; toIndex++) {
      const above = row[toIndex + 1] ?? 0;
      distance = Math.min(above + 1, distance + 1, diagonal + (from[fromIndex] === to[toIndex] ? 0 : 1));
      row[toIndex + 1] = distance;
      diagonal = above;
    }
  }
  return distance;
}
