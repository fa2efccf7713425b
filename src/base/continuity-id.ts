// A continuity id names one run of a broker, and then the runs before it whose every record it still holds.

/** Runs that the controller never saw, as when the store was down, must not push out the last that it did. */
const MAX_RUNS = 16;
const SEPARATOR = ',';

/** For a run that found all that the run with `previousId` left. */
export function continuedId(previousId: string, runId: string): string {
  return [runId, ...previousId.split(SEPARATOR)].slice(0, MAX_RUNS).join(SEPARATOR);
}

/** False for a broker restored from a backup too, which knows only of runs before the one that was last seen. */
export function continues(continuityId: string, lastSeenId: string | undefined): boolean {
  const lastSeenRun = lastSeenId?.split(SEPARATOR)[0];
  return lastSeenRun !== undefined && continuityId.split(SEPARATOR).includes(lastSeenRun);
}
