/** Whether the whole text matches. Its time is linear in the text's length and in the expression's size. */
export type Matcher = (text: string) => boolean;

/** In RE2's syntax, which has nothing that needs backtracking. */
export interface RegularExpressions {
  /** A string says why the source can't be used. Its size is counted in elements, with repetitions written out. */
  compile(source: string, maxSize: number): Matcher | string;
}
