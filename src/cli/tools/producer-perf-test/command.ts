export function define(): void {
  throw new Error('producer-perf-test is not built yet.');
}
