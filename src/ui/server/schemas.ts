import * as v from 'valibot';
import type { ListAsk } from '../api/call';

const MAX_NAME_LENGTH = 32_767;

export const whole = (min: number, max = Number.MAX_SAFE_INTEGER): v.GenericSchema<unknown, number> =>
  v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max));

export const text = (maxLength: number): v.GenericSchema<unknown, string> => v.pipe(v.string(), v.maxLength(maxLength));

/** Of a topic, a group or a setting. The brokers judge it further. */
export const name = text(MAX_NAME_LENGTH);

export const partitionNumber = whole(0, 2 ** 31 - 1);

export function listAsk<const Column extends string>(
  columns: readonly Column[],
): v.ObjectSchema<{ [Key in keyof ListAsk<Column>]: v.GenericSchema<unknown, ListAsk<Column>[Key]> }, undefined> {
  return v.object({ search: name, sortBy: v.picklist(columns), isDescending: v.boolean(), page: whole(1) });
}
