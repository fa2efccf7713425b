import { useLocation } from 'preact-iso/router';
import type { ListAsk } from '../api/call';
import { withParameters, type Parameters } from './paths';

interface UrlParameters {
  readonly values: Readonly<Partial<Record<string, string>>>;
  /** Undefined removes one. With `isStep`, the browser's Back button undoes the change. */
  readonly set: (changes: Parameters, isStep?: boolean) => void;
}

/** A view keeps its state in its URL, so that a link shows someone else the same. */
export function useParameters(): UrlParameters {
  const { path, query, route } = useLocation();
  return {
    values: query,
    set: (changes, isStep = false) => route(withParameters(path, { ...query, ...changes }), !isStep),
  };
}

export interface ListState<Column extends string> {
  readonly ask: ListAsk<Column>;
  readonly setSearch: (search: string) => void;
  readonly setPage: (page: number) => void;
  readonly sorting: Sorting<Column>;
}

export interface Sorting<Column extends string> {
  readonly by: Column;
  readonly isDescending: boolean;
  readonly choose: (column: Column) => void;
}

/** `q`, `sort` and `page`. The first column is the default and starts ascending. The others start with the largest. */
export function useList<const Column extends string>(columns: readonly [Column, ...Column[]]): ListState<Column> {
  const { values, set } = useParameters();
  const { q: search = '', sort = '' } = values;
  const sortBy = columns.find((column) => column === sort.replace(/^-/, '')) ?? columns[0];
  const isDescending = sort.startsWith('-');
  const page = /^[1-9]\d{0,8}$/.test(values.page ?? '') ? Number(values.page) : 1;
  const choose = (column: Column): void => {
    const descends = column === sortBy ? !isDescending : column !== columns[0];
    set({ sort: `${descends ? '-' : ''}${column}`, page: undefined });
  };
  return {
    ask: { search, sortBy, isDescending, page },
    setSearch: (text) => set({ q: text || undefined, page: undefined }),
    setPage: (next) => set({ page: next === 1 ? undefined : next }, true),
    sorting: { by: sortBy, isDescending, choose },
  };
}
