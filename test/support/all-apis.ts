import { definedApis } from '../../scripts/protocol-reference';

/** In the order of their keys. */
export const allApis = await definedApis();

export function versionsOf(api: { minVersion: number; maxVersion: number }): number[] {
  return Array.from({ length: api.maxVersion - api.minVersion + 1 }, (_, index) => api.minVersion + index);
}
