export function define(): void {
  throw new Error('dump-log is not built yet.');
}
