import type { Fields } from '../../protocol/schema/fields';

type Struct = Readonly<Record<string, unknown>>;

/** The ways from a reply's struct to its error codes, so that nothing else of it is visited. */
export interface ErrorPaths {
  readonly codes: readonly string[];
  readonly children: readonly { readonly name: string; readonly paths: ErrorPaths }[];
}

export function errorPathsOf(fields: Fields): ErrorPaths {
  const entries = Object.entries(fields);
  return {
    codes: entries
      .filter(([name, { type }]) => type.kind === 'int16' && /errorCode$/i.test(name))
      .map(([name]) => name),
    children: entries.flatMap(([name, { type }]) => {
      const inner = type.kind === 'array' ? type.element.type : type;
      if (inner.kind !== 'struct') return [];
      const paths = errorPathsOf(inner.fields);
      return paths.codes.length + paths.children.length > 0 ? [{ name, paths }] : [];
    }),
  };
}

/** Adds to the counts, which are by error code. */
export function countErrors({ codes, children }: ErrorPaths, struct: Struct, counts: Map<number, number>): void {
  for (const name of codes) {
    const code = struct[name] as number | undefined;
    if (code) counts.set(code, (counts.get(code) ?? 0) + 1);
  }
  for (const { name, paths } of children) {
    const child = struct[name] as Struct | Struct[] | null | undefined;
    if (Array.isArray(child)) for (const element of child) countErrors(paths, element, counts);
    else if (child) countErrors(paths, child, counts);
  }
}
