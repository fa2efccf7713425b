import { crc32c } from '../../../src/platform/checksum';
import { systemCompression as compression } from '../../../src/platform/compression/compression';
import * as header from '../../../src/protocol/records/batch-header';
import { BatchValidator } from '../../../src/protocol/records/batch-validator';
import { markerOf } from '../../../src/protocol/records/control-batch';
import { readRecords } from '../../../src/protocol/records/record-reader';
import { topicPolicy } from '../../support/broker-settings';
import { FakeClock } from '../../support/fake-clock';
import { fuzzedBatch } from '../inputs/batches';
import { demand, MIB, type Target } from '../target';

const TOPIC_SETTINGS: Parameters<typeof topicPolicy>[0][] = [
  {},
  {},
  { 'cleanup.policy': 'compact' },
  { 'message.timestamp.type': 'LogAppendTime' },
  { 'compression.type': 'uncompressed' },
  { 'compression.type': 'snappy' },
];

/** What the broker accepts must read back whole. What it refuses goes to the reader too, as from a broker that didn't check. */
export const batches: Target = {
  maxAllocatedBytes: 16 * MIB,
  open() {
    const validator = new BatchValidator({ clock: new FakeClock(), compression, crc32c });
    const policies = TOPIC_SETTINGS.map((settings) => topicPolicy(settings));
    return {
      async run(chance) {
        const producer = chance.oneIn(2) ? { producerId: 1, producerEpoch: 0, baseSequence: 0 } : undefined;
        const bytes = fuzzedBatch(chance, producer);
        const verdict = await validator.validate(Buffer.from(bytes), chance.pick(policies), chance.between(3, 13));
        if (!('batch' in verdict)) {
          if (bytes.length >= header.BATCH_HEADER_BYTES && header.batchSizeOf(bytes, 0) === bytes.length) {
            if (header.isControl(bytes, 0)) markerOf(bytes, 0);
            await readRecords(bytes, 0, compression);
          }
          return 'refused';
        }
        const { batch } = verdict;
        demand(header.hasValidCrc(batch, 0, crc32c), 'An accepted batch has a wrong CRC');
        header.stampBatch(batch, 0, 0, 0);
        const records = await readRecords(batch, 0, compression);
        demand(typeof records !== 'string', `An accepted batch reads as ${records}`);
        const isInOrder = records.every(({ offset }, index) => offset === index);
        demand(isInOrder && records.length === header.lastOffsetOf(batch, 0) + 1, 'An accepted batch is misnumbered');
        return 'accepted';
      },
    };
  },
};
