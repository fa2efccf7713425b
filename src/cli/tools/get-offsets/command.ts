export function define(): void {
  throw new Error('get-offsets is not built yet.');
}
