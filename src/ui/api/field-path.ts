export const MAX_PATH_STEPS = 32;

/** A member's name, an array's index, or null for every member or element. */
export type PathStep = string | number | null;

const PLAIN_NAME = /^[^\s.[\]"*$][^\s.[\]"]*$/;
/** Each alternative starts differently, so nothing is tried twice. */
const STEP = /\.([^.[\]"]+)|\[(\d{1,9}|\*|"(?:[^"\\]|\\.)*")\]/y;

/** Such as `customer.id`, `items[0].sku`, `items[*].sku` or `labels["a.b"]`. `$` alone is the whole value. */
export function fieldPathOf(steps: readonly PathStep[]): string {
  const parts = steps.map((step) => {
    if (typeof step !== 'string') return `[${step ?? '*'}]`;
    return PLAIN_NAME.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`;
  });
  return parts.join('').replace(/^\./, '') || '$';
}

/** Undefined if it is no path. It may start with `$.` or a dot, as in other tools. */
export function stepsOfFieldPath(path: string): PathStep[] | undefined {
  const trimmed = path.trim();
  if (trimmed === '$') return [];
  const rootless = trimmed.replace(/^\$(?=[.[])/, '');
  const text = /^[.[]/.test(rootless) ? rootless : `.${rootless}`;
  const steps: PathStep[] = [];
  for (let at = 0; at < text.length; at = STEP.lastIndex) {
    STEP.lastIndex = at;
    const match = STEP.exec(text);
    if (match === null || steps.length === MAX_PATH_STEPS) return undefined;
    const [, name, bracketed = ''] = match;
    try {
      if ((name ?? bracketed) === '*') steps.push(null);
      else steps.push(name ?? (bracketed.startsWith('"') ? (JSON.parse(bracketed) as string) : Number(bracketed)));
    } catch {
      return undefined;
    }
  }
  return steps;
}
