export function define(): void {
  throw new Error('log-dirs is not built yet.');
}
