export function define(): void {
  throw new Error('console-producer is not built yet.');
}
