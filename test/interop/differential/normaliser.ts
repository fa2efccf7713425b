import { ZERO_UUID } from '../../../src/base/uuid';
import { errorNameOf } from '../../../src/protocol/error-codes';
import { readBatches } from '../../support/batches';

/** What tells one element of a list from the others. The first that it has is used. */
const IDENTITIES = ['name', 'topic', 'topicId', 'groupId', 'key', 'resourceName', 'memberId', 'apiKey'];
const NUMBERINGS = ['partitionIndex', 'partitionId', 'partition', 'index'];
const WORDINGS = ['errorMessage', 'batchIndexErrorMessage', 'documentation'];
const MEMBER_ID = /^(.*)-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/s;
/** What a classic member of a group of the consumer protocol is given. */
const BARE_MEMBER_ID = /^[\w-]{22}$/;

/** Takes out of one broker's replies what two correct brokers need not share: ids, ports, clocks, wording and order. */
export class Normaliser {
  private readonly startedAtMs = Date.now();
  private readonly aliases = new Map<unknown, string>();
  private readonly aliasCounts = new Map<string, number>();

  constructor(
    private readonly port: number,
    /** Starts the name of everything that one script makes. */
    private readonly scope: string,
  ) {}

  /** The same value always gets the same alias, and another value never does. */
  alias(kind: string, value: unknown): string {
    const key = `${typeof value === 'number' ? kind : ''} ${String(value)}`;
    if (!this.aliases.has(key)) {
      const count = (this.aliasCounts.get(kind) ?? 0) + 1;
      this.aliasCounts.set(kind, count);
      this.aliases.set(key, `${kind.replace(this.scope, '')} #${count}`);
    }
    return this.aliases.get(key) as string;
  }

  /** Lists of named things become objects by name. `keepsOrder` adds their order as one more property. */
  normalise(value: unknown, keepsOrder: boolean): unknown {
    if (Buffer.isBuffer(value)) return `bytes ${value.toString('hex')}`;
    if (typeof value === 'string') return this.text(value);
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) return this.list(value, keepsOrder);
    const struct = value as Record<string, unknown>;
    return Object.fromEntries(Object.keys(struct).map((name) => [name, this.field(struct, name, keepsOrder)]));
  }

  private field(struct: Record<string, unknown>, name: string, keepsOrder: boolean): unknown {
    const value = struct[name];
    if (typeof value === 'number') return this.number(name, value);
    if (name === 'records' && Buffer.isBuffer(value)) return this.normalise(batchesIn(value), true);
    if (name === 'synonyms') return this.normalise(value, true);
    if (typeof value === 'string' && value !== '') {
      if (WORDINGS.includes(name)) return struct.errorCode === 0 ? 'some words, but no error' : 'some words';
      if (name === 'clusterId' || name === 'logDir') return this.alias(name, value);
      if (name === 'memberId' && BARE_MEMBER_ID.test(value)) return this.alias('member', value);
      if (name === 'topicId' && value !== ZERO_UUID) return this.alias(`id of ${struct.name || 'a topic'}`, value);
    }
    return this.normalise(value, keepsOrder);
  }

  private number(name: string, value: number): unknown {
    if (/errorCode$/i.test(name)) return errorNameOf(value) ?? value;
    if (name === 'port' && value === this.port) return "the broker's port";
    if (name === 'producerId' && value >= 0) return this.alias('producer', value);
    if (name === 'sessionId' && value !== 0) return this.alias('session', value);
    if ((name === 'totalBytes' || name === 'usableBytes') && value > 0) return 'some bytes';
    return value >= this.startedAtMs && value <= Date.now() ? 'now' : value;
  }

  private text(value: string): string {
    const memberName = MEMBER_ID.exec(value)?.[1];
    const text = memberName === undefined ? value.replaceAll(this.scope, '') : this.alias(memberName, value);
    return text.length > 80 ? `${text.slice(0, 20)}… (${value.length} characters)` : text;
  }

  private list(values: unknown[], keepsOrder: boolean): unknown {
    const elements = values.map((value) => this.normalise(value, keepsOrder));
    if (elements.some((element) => typeof element !== 'object' || element === null)) return JSON.stringify(elements);
    const byName = new Map<string, unknown>();
    for (const [index, element] of (elements as Record<string, unknown>[]).entries()) {
      const identities = [...IDENTITIES, ...NUMBERINGS].map((name) => element[name]);
      let name = String(
        identities.find((each) => (each ?? '') !== '' && each !== ZERO_UUID) ?? ('name' in element ? 'unnamed' : index),
      );
      while (byName.has(name)) name += ' again';
      byName.set(name, element);
    }
    const order = keepsOrder && byName.size > 1 ? { order: [...byName.keys()].join() } : {};
    return { ...Object.fromEntries(byName), ...order };
  }
}

function batchesIn(records: Buffer) {
  try {
    // Two compressors may frame the same records differently, so only a plain batch has a size to compare.
    return readBatches(records).map(({ bytes, ...facts }) => ({
      ...facts,
      size: facts.codec === 'uncompressed' ? bytes.length : undefined,
    }));
  } catch {
    return 'unreadable';
  }
}
