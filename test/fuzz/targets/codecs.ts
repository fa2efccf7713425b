import { systemCompression } from '../../../src/platform/compression/compression';
import type { CodecName, Decompressed } from '../../../src/ports/compression';
import { content, packed, packedByUs } from '../inputs/batches';
import { mutated } from '../inputs/mutation';
import { demand, MIB, type Target } from '../target';

const SAMPLE_COUNT = 12;

/** Both ways of decompressing stay within the limit and agree, what fits isn't too large, and sound input comes back as it was. */
export const codecTarget = (name: CodecName): Target => ({
  maxAllocatedBytes: 12 * MIB,
  async open(setup) {
    const codec = systemCompression.codec(name);
    const samples: { plain: Buffer; bytes: Buffer }[] = [];
    while (samples.length < SAMPLE_COUNT) {
      const parts = Array.from({ length: setup.spread(1, 8) }, () => content(setup.spread(1, 30_000), setup));
      const plain = Buffer.concat(parts);
      samples.push({ plain, bytes: setup.oneIn(2) ? await packedByUs(name, plain) : packed(name, plain, setup) });
    }
    return {
      async run(chance) {
        const { plain, bytes } = chance.pick(samples);
        const isSound = chance.oneIn(20);
        const second = chance.oneIn(10) ? chance.pick(samples).bytes : Buffer.alloc(0);
        const input = isSound ? bytes : mutated(Buffer.concat([bytes, second]), chance);
        const limitBytes = chance.pick([MIB, MIB, plain.length, plain.length - 1 || 1]);
        const check = (result: Decompressed) => {
          const isBytes = typeof result !== 'string';
          demand(!isBytes || result.length <= limitBytes, `${result.length} bytes are over the limit of ${limitBytes}`);
          if (isSound && plain.length <= limitBytes) demand(isBytes && result.equals(plain), 'Sound input was misread');
          return isBytes ? Buffer.from(result) : result;
        };
        const light = codec.decompressSync(input, limitBytes);
        const first = light === 'heavy' ? undefined : check(light);
        const result =
          first === undefined || chance.oneIn(3) ? check(await codec.decompress(input, limitBytes)) : first;
        if (first !== undefined) {
          const agree =
            typeof first === 'string' ? typeof result === 'string' : typeof result !== 'string' && first.equals(result);
          demand(agree, 'The result on the event loop differs from that off it');
        }
        if (result === 'too-large' && limitBytes < MIB) {
          const whole = await codec.decompress(input, MIB);
          demand(
            typeof whole === 'string' || whole.length > limitBytes,
            'Content within the limit was called too large',
          );
        }
        return typeof result === 'string' ? result : 'decompressed';
      },
    };
  },
});
