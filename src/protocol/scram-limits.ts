/** What Kafka allows a credential to have. */
export const MIN_SCRAM_ITERATIONS = 4096;
export const MAX_SCRAM_ITERATIONS = 16_384;

/** Of a salted password, and of each key that comes of it. */
export const SCRAM_KEY_BYTES = { 'SCRAM-SHA-256': 32, 'SCRAM-SHA-512': 64 } as const;
