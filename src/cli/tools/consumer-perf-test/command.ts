export function define(): void {
  throw new Error('consumer-perf-test is not built yet.');
}
