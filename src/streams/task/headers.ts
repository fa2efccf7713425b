import type { Header, HeadersToSend } from '../../client/api/common';
import { headerList } from '../../client/producer/serializing';

/** Checks a user's headers, and copies them into the form that those of an input have. */
export function headersFrom(given: HeadersToSend): Header[] {
  return headerList(given).map(({ key, value }) => ({ key, value: value === null ? null : Buffer.from(value) }));
}
