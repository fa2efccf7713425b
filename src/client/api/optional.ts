/** Lets a caller write `option: undefined` for one that it leaves unset. */
export type Optional<Options> = { readonly [Name in keyof Options]?: Options[Name] | undefined };
