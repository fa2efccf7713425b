export function define(): void {
  throw new Error('delete-records is not built yet.');
}
