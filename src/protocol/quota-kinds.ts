interface QuotaRange {
  readonly isWhole: boolean;
  readonly max: number;
}

const CLIENT_QUOTAS = {
  producer_byte_rate: { isWhole: true, max: 2 ** 63 },
  consumer_byte_rate: { isWhole: true, max: 2 ** 63 },
  request_percentage: { isWhole: false, max: Number.MAX_VALUE },
  controller_mutation_rate: { isWhole: false, max: Number.MAX_VALUE },
};
const IP_QUOTAS = { connection_creation_rate: { isWhole: true, max: 2 ** 31 - 1 } };

export type QuotaName = keyof typeof CLIENT_QUOTAS | keyof typeof IP_QUOTAS;

/** The quotas that this entity can have, by Kafka's names. */
export function quotasOf({ ip }: { readonly ip?: string | null }): Readonly<Record<string, QuotaRange>> {
  return ip === undefined ? CLIENT_QUOTAS : IP_QUOTAS;
}
