const actions = new Set<() => unknown>();

process.on('exit', () => [...actions].reverse().forEach((action) => action()));

/** Runs a synchronous action when this process exits, the newest first. The result cancels it. */
export function atExit(action: () => unknown): () => void {
  actions.add(action);
  return () => actions.delete(action);
}
