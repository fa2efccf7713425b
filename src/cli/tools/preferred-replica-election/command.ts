export function define(): void {
  throw new Error('preferred-replica-election is not built yet.');
}
