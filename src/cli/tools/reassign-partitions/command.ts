export function define(): void {
  throw new Error('reassign-partitions is not built yet.');
}
