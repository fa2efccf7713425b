export function define(): void {
  throw new Error('topics is not built yet.');
}
