/** 16 bytes as Kafka prints them: 22 characters of URL-safe base64. Topic ids and cluster ids are these. */
export type Uuid = string;

export const ZERO_UUID: Uuid = 'AAAAAAAAAAAAAAAAAAAAAA';

export function randomUuid(random: { bytes(count: number): Buffer }): Uuid {
  while (true) {
    const id = random.bytes(16).toString('base64url');
    // A leading dash would read as a flag on a command line, and Kafka reserves the ids nearest to zero.
    if (!id.startsWith('-') && !id.startsWith('AAAAAAAAAA')) return id;
  }
}
