const DECIMAL = /^(-?)(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/;

export function isDecimal(text: string): boolean {
  return DECIMAL.test(text);
}

/** Negative, zero or positive, exactly, however many digits they have. Both must be decimals. */
export function compareDecimals(one: string, other: string): number {
  // Rounding never reverses an order, so only a tie needs the digits.
  const [roughly, otherRoughly] = [Number(one), Number(other)];
  if (roughly !== otherRoughly) return roughly < otherRoughly ? -1 : 1;
  const [first, second] = [partsOf(one), partsOf(other)];
  if (first.sign !== second.sign || first.sign === 0) return first.sign - second.sign;
  if (first.exponent !== second.exponent) return first.exponent < second.exponent ? -first.sign : first.sign;
  const length = Math.max(first.digits.length, second.digits.length);
  const [digits, otherDigits] = [first.digits.padEnd(length, '0'), second.digits.padEnd(length, '0')];
  if (digits === otherDigits) return 0;
  return digits < otherDigits ? -first.sign : first.sign;
}

/** As sign × 0.digits × 10^exponent, where the first digit isn't 0. */
function partsOf(decimal: string): { sign: number; digits: string; exponent: number } {
  const [, minus, whole = '', fraction = '', power = '0'] = DECIMAL.exec(decimal) ?? [];
  const digits = (whole + fraction).replace(/^0+/, '');
  const sign = digits === '' ? 0 : minus === '-' ? -1 : 1;
  return { sign, digits, exponent: Number(power) + digits.length - fraction.length };
}
