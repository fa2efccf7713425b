import { defineApi, type Api } from '../schema/api';
import { int64, string, struct, type Fields } from '../schema/fields';

/** Far above Kafka's keys, yet low enough for the dispatch table to stay a plain array. */
export const FIRST_INTERNAL_KEY = 1000;

export const INTERNAL_VERSION = 0;

/** Begins every internal request. A later version can add the principal on whose behalf it is made. */
export const caller = struct({ clusterId: string() });

/** Which image: the seat's place among the store's writes, and a count of the images made from that seat. */
export const feedPosition = struct({ seat: int64(), sequence: int64() });

/** A request that only brokers send each other. Every version is flexible, so tagged fields need no new one. */
export function defineInternalApi<Request extends Fields, Response extends Fields>(
  number: number,
  name: string,
  request: Request,
  response: Response,
): Api<Request, Response> {
  const versions = { minVersion: INTERNAL_VERSION, maxVersion: INTERNAL_VERSION, firstFlexibleVersion: 0 };
  return defineApi({ key: FIRST_INTERNAL_KEY + number, name, ...versions, request, response });
}
