import type { StoreOperation } from '../../ports/metadata-store';
import type { Credentials } from './library';

/** The default of `jute.maxbuffer`. A server answers a longer request by hanging up, which says nothing of the outcome. */
export const MAX_REQUEST_BYTES = 1024 * 1024 - 1;

const REQUEST_HEADER_BYTES = 8;
/** One before each operation, and one to end the list. */
const OPERATION_HEADER_BYTES = 9;
const INT_BYTES = 4;
const DIGEST_CHARACTERS = 28;

function textBytes(text: string): number {
  return INT_BYTES + Buffer.byteLength(text);
}

/** A private ACL counts at the length that the server expands it to, since the servers pass that on to each other. */
export function writeRequestBytes(operations: readonly StoreOperation[], credentials?: Credentials): number {
  const identityBytes = credentials
    ? textBytes('digest') + textBytes(`${credentials.username}:`) + DIGEST_CHARACTERS
    : textBytes('world') + textBytes('anyone');
  let bytes = REQUEST_HEADER_BYTES + OPERATION_HEADER_BYTES;
  for (const operation of operations) {
    // Each ends in a version or in flags.
    bytes += OPERATION_HEADER_BYTES + textBytes(operation.path) + INT_BYTES;
    if ('data' in operation) bytes += textBytes(operation.data);
    // The length of the ACL, and its one entry's permissions.
    if (operation.type === 'create') bytes += 2 * INT_BYTES + identityBytes;
  }
  return bytes;
}
