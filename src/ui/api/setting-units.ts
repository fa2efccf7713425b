/** Kafka's settings are 64-bit, and many say "no limit" with the largest value, which no `number` holds. */
const MAX_LONG = 2n ** 63n - 1n;

/** Largest first. */
const UNITS = {
  ms: [
    { size: 86_400_000n, one: 'day', many: 'days', others: ['d'] },
    { size: 3_600_000n, one: 'hour', many: 'hours', others: ['h'] },
    { size: 60_000n, one: 'minute', many: 'minutes', others: ['min'] },
    { size: 1000n, one: 'second', many: 'seconds', others: ['s'] },
    { size: 1n, one: 'ms', many: 'ms', others: [] },
  ],
  bytes: [
    { size: 1n << 40n, one: 'TiB', many: 'TiB', others: [] },
    { size: 1n << 30n, one: 'GiB', many: 'GiB', others: [] },
    { size: 1n << 20n, one: 'MiB', many: 'MiB', others: [] },
    { size: 1n << 10n, one: 'KiB', many: 'KiB', others: [] },
    { size: 1n, one: 'byte', many: 'bytes', others: ['b'] },
  ],
} as const;

export const UNIT_EXAMPLES = { ms: '90 s, 30 min, 12 h or 7 d', bytes: '512 KiB, 100 MiB or 2 GiB' } as const;

export function measureOf(name: string): keyof typeof UNITS | undefined {
  if (name.endsWith('.ms')) return 'ms';
  return name.endsWith('.bytes') ? 'bytes' : undefined;
}

export function wholeNumberIn(text: string | null): bigint | undefined {
  return text !== null && /^\s*[+-]?\d{1,30}\s*$/.test(text) ? BigInt(text) : undefined;
}

/** `604800000` as `7 days`. Undefined unless it is a duration or a size. */
export function inHumanUnits(name: string, value: string | null): string | undefined {
  const measure = measureOf(name);
  const amount = wholeNumberIn(value);
  if (measure === undefined || amount === undefined) return undefined;
  if (amount === -2n && name.startsWith('local.')) return `as ${name.slice('local.'.length)}`;
  if (amount === MAX_LONG || (amount < 0n && /^(?:local\.)?retention\./.test(name))) return 'no limit';
  const units = UNITS[measure];
  const { size, one, many } = units.find((unit) => amount >= unit.size) ?? units[4];
  const hundredths = (amount * 100n + size / 2n) / size;
  const rounded = (Number(hundredths) / 100).toLocaleString('en');
  return `${hundredths * size === amount * 100n ? '' : 'about '}${rounded} ${hundredths === 100n ? one : many}`;
}

/** `7 d` as `604800000`. Other settings' values, and bare numbers, are for the brokers to judge. */
export function fromHumanUnits(name: string, typed: string): { value: string } | { problem: string } {
  const measure = measureOf(name);
  const text = typed.trim();
  if (measure === undefined || wholeNumberIn(text) !== undefined) return { value: text };
  const [, whole, fraction = '', word = ''] = /^(\d{1,20})(?:\.(\d{1,9}))?\s*([a-z]+)$/i.exec(text) ?? [];
  const unit = UNITS[measure].find(({ one, many, others }) =>
    [one, many, ...others].some((each) => each.toLowerCase() === word.toLowerCase()),
  );
  if (whole === undefined || unit === undefined) {
    return { problem: `${name} takes a number of ${measure}, or the like of ${UNIT_EXAMPLES[measure]}.` };
  }
  return { value: `${(BigInt(whole + fraction) * unit.size) / 10n ** BigInt(fraction.length)}` };
}
