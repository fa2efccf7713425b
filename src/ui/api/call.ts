/** A call that only looks. It must leave the cluster as it was: no group, topic or offset may come of it. */
export interface Query<Ask, Answer> {
  readonly kind: 'query';
  readonly ask: Ask;
  readonly answer: Answer;
}

/** A call that changes the cluster. A read-only console refuses it, and any other logs it. */
export interface Change<Ask, Answer> {
  readonly kind: 'change';
  readonly ask: Ask;
  readonly answer: Answer;
}

export type Nothing = Readonly<Record<string, never>>;

/** The body of each reply whose status is not 200. */
export interface FailureJson {
  /** A `ClientError`'s code, or one of the console's own. */
  readonly code: string;
  readonly message: string;
}

/** Lists are searched, sorted and cut on the server, so that a page never holds a whole cluster. */
export interface ListAsk<Column extends string> {
  /** A part of the name, in any case. */
  readonly search: string;
  readonly sortBy: Column;
  readonly isDescending: boolean;
  /** From 1. One past the end gives the last. */
  readonly page: number;
}

export interface ListPage<Row> {
  readonly rows: readonly Row[];
  readonly page: number;
  readonly matchCount: number;
  readonly totalCount: number;
}

export const ROWS_PER_PAGE = 50;

/** Samples for a chart, oldest first. Each line has a value for each time, or null where none was taken. */
export interface Timeline {
  readonly timesMs: readonly number[];
  readonly lines: readonly { readonly label: string; readonly values: readonly (number | null)[] }[];
}
