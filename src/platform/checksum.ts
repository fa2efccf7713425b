import type * as NodeRsCrc32 from '@node-rs/crc32';
import type { Crc32c } from '../ports/checksum';
import { loadPackage } from './load-package';

let library: typeof NodeRsCrc32 | undefined;

/** Uses the processor's CRC instruction where there is one. */
export const crc32c: Crc32c = (bytes) => {
  library ??= loadPackage('@node-rs/crc32') as typeof NodeRsCrc32;
  return library.crc32c(bytes);
};
