import { crc32c } from '../../../src/platform/checksum';
import { BATCH_HEADER_BYTES, batchSizeOf } from '../../../src/protocol/records/batch-header';
import { CHECKPOINT_FILE } from '../../../src/storage/file-names';
import { Header } from '../../../src/storage/producer-snapshot';
import type { Chance } from '../../simulator/world/chance';
import type { FakeDisk } from '../../support/fake-disk';
import { repaired, withOddField } from './batches';
import { edgeInt32, mutated, mutatedText } from './mutation';

const NUMBER_WORDS = [' ', '\n', '0', '9', '-', '.5', '4294967296', '9007199254740993'];

/** Changes or removes one file. Half of the time its checksum is made to fit, so that what trusts the file is tried too. */
export function damageFile(disk: FakeDisk, folder: string, chance: Chance) {
  const names = disk.namesIn(folder).sort();
  // By kind first, or the indexes would get most of it.
  const kindOf = (name: string) => name.replace(/^\d+/, '');
  const kind = chance.pick([...new Set(names.map(kindOf)), '.log', '.log', CHECKPOINT_FILE]);
  const name = chance.pickIfAny(names.filter((each) => kindOf(each) === kind));
  if (name === undefined) return;
  const path = `${folder}/${name}`;
  const bytes = disk.contentOf(path);
  if (chance.oneIn(15)) disk.erase(path);
  else if (chance.oneIn(2)) disk.put(path, mutated(bytes, chance));
  else if (kind === '.log') disk.put(path, forgedSegment(bytes, chance));
  else if (kind === '.snapshot') disk.put(path, forgedSnapshot(bytes, chance));
  else if (kind === CHECKPOINT_FILE) disk.put(path, sealed(forgedNumbers(bodyOf(bytes), chance)));
  else if (kind.endsWith('index')) forgeIndex(disk, folder, path, chance);
  else disk.put(path, forgedNumbers(bytes.toString('latin1'), chance));
}

function forgedSegment(bytes: Buffer, chance: Chance) {
  const batches: Buffer[] = [];
  for (let at = 0; at < bytes.length; at += batches.at(-1)!.length) {
    const size = at + BATCH_HEADER_BYTES <= bytes.length ? batchSizeOf(bytes, at) : 0;
    batches.push(bytes.subarray(at, size > 0 ? at + size : undefined));
  }
  const index = chance.below(batches.length);
  const batch = batches[index];
  if (batch === undefined || batch.length < BATCH_HEADER_BYTES) return bytes;
  if (chance.oneIn(8)) batches.splice(index, chance.below(2), chance.pick(batches));
  else batches[index] = repaired(chance.oneIn(2) ? withOddField(batch, chance) : mutated(batch, chance));
  return Buffer.concat(batches);
}

function forgedSnapshot(bytes: Buffer, chance: Chance) {
  const forged = mutated(bytes, chance);
  if (forged.length >= Header.bytes) forged.writeUInt32BE(crc32c(forged.subarray(Header.count)), Header.crc);
  return forged;
}

function forgedNumbers(text: string, chance: Chance) {
  if (chance.oneIn(3)) return mutatedText(text, NUMBER_WORDS, chance);
  let left = chance.below(text.match(/\d+/g)?.length ?? 0);
  const other = (number: string) => (chance.oneIn(2) ? edgeInt32(chance) : Number(number) + chance.between(-9, 9));
  return text.replace(/\d+/g, (number) => (left-- === 0 ? String(other(number)) : number));
}

const bodyOf = (checkpoint: Buffer) => checkpoint.toString('latin1', checkpoint.indexOf('\n') + 1);
const sealed = (body: string) => `${crc32c(Buffer.from(body))}\n${body}`;

/** An index's size and checksum are in the checkpoint. */
function forgeIndex(disk: FakeDisk, folder: string, path: string, chance: Chance) {
  const digestOf = (bytes: Buffer) => ` ${bytes.length} ${crc32c(bytes)} `;
  const bytes = disk.contentOf(path);
  const forged = mutated(bytes, chance);
  disk.put(path, forged);
  const checkpoint = `${folder}/${CHECKPOINT_FILE}`;
  if (!disk.exists(checkpoint)) return;
  disk.put(checkpoint, sealed(bodyOf(disk.contentOf(checkpoint)).replace(digestOf(bytes), digestOf(forged))));
}
