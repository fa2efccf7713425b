import type * as NodeRsCrc32 from '@node-rs/crc32';
import { MillraceError } from '../base/millrace-error';
import type { Crc32c } from '../ports/checksum';
import { loadPackage } from './load-package';

let library: typeof NodeRsCrc32 | undefined;

/** Every start needs it. The codecs' binaries are installed the same way, so a client never finds one missing first. */
function loadLibrary(): typeof NodeRsCrc32 {
  try {
    return loadPackage('@node-rs/crc32') as typeof NodeRsCrc32;
  } catch (cause) {
    throw new MillraceError(
      'MISSING_BINARY',
      `@node-rs/crc32 has no binary for ${process.platform}-${process.arch} here. Install again on this machine, without --omit=optional.`,
      { cause },
    );
  }
}

/** Uses the processor's CRC instruction where there is one. */
export const crc32c: Crc32c = (bytes) => (library ??= loadLibrary()).crc32c(bytes);
