export function define(): void {
  throw new Error('configs is not built yet.');
}
