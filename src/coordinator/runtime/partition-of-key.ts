/** Kafka's rule, so that tools which compute a group's partition find its records: Java's string hash, made positive. */
export function partitionOfKey(key: string, partitionCount: number): number {
  let hash = 0;
  for (let index = 0; index < key.length; index++) hash = (Math.imul(hash, 31) + key.charCodeAt(index)) | 0;
  // The lowest int32 has no positive twin, and counts as 0.
  return hash === -(2 ** 31) ? 0 : Math.abs(hash) % partitionCount;
}
