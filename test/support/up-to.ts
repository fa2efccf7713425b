/** `count` numbers in a row. */
export const upTo = (count: number, first = 0) => Array.from({ length: count }, (_, index) => first + index);
