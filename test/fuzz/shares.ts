/** Each target's part of a hundred cases. Those whose cases are slow get fewer. */
export const SHARES = {
  requests: 25,
  replies: 18,
  batches: 15,
  gzip: 3,
  snappy: 5,
  lz4: 5,
  zstd: 3,
  'sasl-server': 5,
  'sasl-client': 5,
  jaas: 6,
  properties: 6,
  'log-files': 4,
};

export type TargetName = keyof typeof SHARES;
export const TARGET_NAMES = Object.keys(SHARES) as TargetName[];
