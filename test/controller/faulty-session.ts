import { writeRequestBytes } from '../../src/platform/zookeeper/request-size';
import { StoreError, type MetadataSession, type StoreFault, type StoreOperation } from '../../src/ports/metadata-store';

/**
 * `landed` and `lost` fail after and before the write. `delayed` fails, and leaves the write on its way.
 * A fault of the store is given with nothing written.
 */
export type Fate = 'works' | 'landed' | 'lost' | 'delayed' | Exclude<StoreFault, 'failed'>;

/** Takes over the session's writes. */
export function withFaults(session: MetadataSession) {
  const write = session.write.bind(session);
  const faults = {
    /** Of the next writes, in order. */
    fates: [] as Fate[],
    thereafter: 'works' as Fate,
    maxWriteBytes: Infinity,
    sent: 0,
    /** Each lets a delayed write arrive, and says whether the store took it. */
    delayed: [] as (() => Promise<boolean>)[],
  };
  session.write = async (operations: readonly StoreOperation[]) => {
    if (writeRequestBytes(operations) > faults.maxWriteBytes) throw new StoreError('refused', 'Too large');
    faults.sent++;
    const fate = faults.fates.shift() ?? faults.thereafter;
    if (fate === 'works') return write(operations);
    const arrive = () => write(operations).then(() => true, () => false); // prettier-ignore
    if (fate === 'landed') await arrive();
    else if (fate === 'delayed') faults.delayed.push(arrive);
    else if (fate !== 'lost') throw new StoreError(fate, `The store says ${fate}`);
    throw new StoreError('failed', 'No answer');
  };
  return faults;
}
