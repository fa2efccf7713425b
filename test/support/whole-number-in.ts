export function wholeNumberIn(variable: string, fallback: number, least: number): number {
  const text = process.env[variable] ?? String(fallback);
  if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
  throw new Error(`${variable} must be a whole number, ${least} or more, got "${text}".`);
}
