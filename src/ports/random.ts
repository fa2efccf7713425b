export interface Random {
  /** A whole number from 0 up to, and not including, `bound` (at most 2^32). */
  below(bound: number): number;
  bytes(count: number): Buffer;
}
