export function define(): void {
  throw new Error('import is not built yet.');
}
