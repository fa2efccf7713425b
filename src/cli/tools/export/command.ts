export function define(): void {
  throw new Error('export is not built yet.');
}
