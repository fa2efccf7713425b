export function define(): void {
  throw new Error('transactions is not built yet.');
}
