export function define(): void {
  throw new Error('consumer-groups is not built yet.');
}
