import { ZERO_UUID } from '../../../src/base/uuid';
import { encodeAssignment } from '../../../src/protocol/consumer-protocol';
import { isNullableIn, isPresentIn, type Field, type Fields } from '../../../src/protocol/schema/fields';
import type { Chance } from '../../simulator/world/chance';
import { fuzzedBatch } from './batches';
import { edgeInt32, mutated } from './mutation';

export const TOPICS = ['a', 'b', 'c'];
const REMEMBERED_VALUES = 3;
const ODD_STRINGS = ['', '.', '..', '/', '*', '\0', '__proto__', 'é😀', '-1', '1e9', '(a*)*b', 'x'.repeat(250)];
const SETTINGS = ['retention.ms', 'cleanup.policy', 'compression.type', 'segment.bytes', 'min.insync.replicas'];
export const SUBSCRIPTION = Buffer.from('000000000001000161ffffffff', 'hex');

/** What gets a request past the first checks, by the field's name. The first match counts. */
const PLAUSIBLE: readonly [name: RegExp, values: readonly unknown[]][] = [
  [/regex|pattern/i, ['a.*', '[', '.*']],
  [/^configs\.name$|configurationKeys/, [...SETTINGS, 'log.retention.ms', 'consumer.session.timeout.ms']],
  [/^configs\.value$/, ['1', '50000', '2000000', 'compact', 'lz4', '-1']],
  [/group|^\.key$|coordinatorKeys/i, ['g', 'h']],
  [/transactionalId/, ['t', 'u']],
  [/protocolType/, ['consumer']],
  [/^protocols\.name|protocolName|assignor/i, ['range']],
  [/principal/i, ['User:x']],
  [/host/i, ['*', '127.0.0.1']],
  [/entityType/, ['user', 'client-id', 'ip']],
  [/^ops\.key/, ['producer_byte_rate', 'request_percentage', 'connection_creation_rate']],
  [/resourceName/, [...TOPICS, '1', '', 'g']],
  [/name|topic/i, [...TOPICS, ...TOPICS, 'd', '__consumer_offsets', '__transaction_state']],
  [/memberId/, ['', 'm']],
  [/timeoutMs/i, [10_000, 30_000]],
  [/bytes/i, [1, 1000, 1_000_000]],
  [/acks/, [-1, 1, 0]],
  [/leaderEpoch|fetchedEpoch|replicaId|sessionEpoch/i, [-1, -1, 0]],
  [/iterations/, [4096]],
  [/broker|replica/i, [1]],
  [/resourceType/, [2, 2, 2, 3, 4, 32]],
  [/patternType/i, [3, 4]],
  [/permission/, [2, 3]],
  [/^operation/, [2, 3, 4, 8]],
  [/^operation/, ['set', 'delete', 'append']],
  [/^type$/, ['topic', 'broker', 'preferred', 'unclean']],
  [/mechanism/, [1, 2]],
  [/numPartitions|replicationFactor|partitionCount/, [1, 1, -1]],
  [/^count$/, [3]],
];

type Struct = Record<string, unknown>;

/** Makes messages from their schemas, with plausible values, edge cases, and the ids and epochs of earlier replies. */
export class Messages {
  private readonly heard = new Map<string, unknown[]>();
  private readonly plausible = new Map<string, readonly unknown[]>();
  private chance!: Chance;
  private version = 0;
  /** One value in this many is an odd one. */
  private oddness = 0;

  make(fields: Fields, version: number, chance: Chance): Struct {
    this.chance = chance;
    this.version = version;
    this.oddness = chance.pick([3, 10, 100, 1000]);
    return this.struct(fields, '');
  }

  hear(value: unknown, name = ''): void {
    if (Array.isArray(value)) for (const element of value.slice(0, REMEMBERED_VALUES)) this.hear(element, name);
    else if (value?.constructor === Object) for (const [key, inner] of Object.entries(value)) this.hear(inner, key);
    else if (/Id$|Epoch$/.test(name) && ![null, '', -1, ZERO_UUID].includes(value as never)) {
      const others = (this.heard.get(name) ?? []).filter((known) => known !== value);
      this.heard.set(name, [value, ...others].slice(0, REMEMBERED_VALUES));
    }
  }

  private struct(fields: Fields, parent: string): Struct {
    const struct: Struct = {};
    for (const [name, field] of Object.entries(fields)) {
      if (isPresentIn(field, this.version)) struct[name] = this.value(field, parent, name);
    }
    return struct;
  }

  private value(field: Field, parent: string, name: string): unknown {
    const { chance } = this;
    const { type } = field;
    const isOdd = chance.oneIn(this.oddness);
    if (isNullableIn(field, this.version) && chance.oneIn(field.default === null && type.kind !== 'records' ? 2 : 8))
      return null;
    const number = (bits: number) =>
      isOdd ? (edgeInt32(chance) << (32 - bits)) >> (32 - bits) : this.likely('number', parent, name, [0, 0, 1]);
    switch (type.kind) {
      case 'struct':
        return this.struct(type.fields, name);
      case 'array':
        return Array.from({ length: isOdd ? chance.below(5) : chance.oneIn(4) ? 2 : 1 }, () =>
          this.value(type.element, parent, name),
        );
      case 'boolean':
        return chance.oneIn(3);
      case 'int8':
        return number(8);
      case 'int16':
        return number(16);
      case 'int32':
        return number(32);
      case 'int64':
        return (number(32) as number) * (isOdd && chance.oneIn(2) ? 2 ** 32 : 1);
      case 'bigInt64':
        return BigInt(number(32) as number) << (isOdd && chance.oneIn(2) ? 32n : 0n);
      case 'float64':
        return isOdd ? chance.pick([NaN, Infinity, -1, 0, 1e-300, 1e300]) : 1e6;
      case 'uuid':
        return isOdd ? chance.bytes(16).toString('base64url') : chance.pick(this.heard.get('topicId') ?? [ZERO_UUID]);
      case 'string':
        if (isOdd) return chance.oneIn(50) ? 'x'.repeat(32_767) : chance.pick(ODD_STRINGS);
        return this.likely('string', parent, name, ['a', '1']);
      case 'bytes':
        return this.bytes(name, isOdd);
      case 'records':
        return fuzzedBatch(chance, chance.oneIn(2) ? this.producer() : undefined);
    }
  }

  private likely(kind: string, parent: string, name: string, fallback: readonly unknown[]): unknown {
    const { chance } = this;
    const heard = this.heard.get(name === 'generationIdOrMemberEpoch' ? 'generationId' : name);
    if (typeof heard?.[0] === kind && !chance.oneIn(8))
      return heard![chance.oneIn(6) ? chance.below(heard!.length) : 0];
    const key = `${kind} ${parent}.${name}`;
    let values = this.plausible.get(key);
    if (values === undefined) {
      const fits = ([pattern, [first]]: (typeof PLAUSIBLE)[number]) =>
        typeof first === kind && pattern.test(pattern.source.includes('\\.') ? `${parent}.${name}` : name);
      this.plausible.set(key, (values = PLAUSIBLE.find(fits)?.[1] ?? fallback));
    }
    return chance.pick(values);
  }

  private bytes(name: string, isOdd: boolean): Buffer {
    const { chance } = this;
    let bytes: Buffer = chance.bytes(32);
    if (name === 'metadata') bytes = SUBSCRIPTION;
    if (name === 'assignment') bytes = encodeAssignment(chance.below(4), [{ topic: 'a', partitions: [0, 1] }]);
    return isOdd ? mutated(bytes, chance) : bytes;
  }

  private producer() {
    const known = (name: string) => this.likely('number', '', name, [0, 1]) as number;
    const baseSequence = this.chance.pick([0, 0, 1, 2 ** 31 - 1]);
    return { producerId: known('producerId'), producerEpoch: known('producerEpoch'), baseSequence };
  }
}
