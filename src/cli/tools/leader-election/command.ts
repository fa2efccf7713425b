export function define(): void {
  throw new Error('leader-election is not built yet.');
}
