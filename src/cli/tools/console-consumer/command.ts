export function define(): void {
  throw new Error('console-consumer is not built yet.');
}
