import { CONTROLLER, CONTROLLER_EPOCH, nodeWith, readNode } from '../metadata/store-layout';
import type { MetadataSession, StoreOperation } from '../ports/metadata-store';

/** Wins the election, or rejects with a conflict. The seat is ephemeral, so taking it needs no room on the disk. */
export function takeSeat(session: MetadataSession, brokerId: number): Promise<void> {
  return session.write([{ type: 'create', ephemeral: true, ...nodeWith(CONTROLLER, { brokerid: brokerId }) }]);
}

/** The right to write, which lasts until another controller begins its own term. */
export class Term {
  private constructor(
    private readonly session: MetadataSession,
    private readonly fence: StoreOperation,
    readonly previousEpoch: number,
  ) {}

  static async begin(session: MetadataSession): Promise<Term> {
    const { value, node } = await readNode(session, CONTROLLER_EPOCH);
    const nextEpoch = nodeWith(CONTROLLER_EPOCH, { epoch: value.epoch + 1 });
    await session.write([{ type: 'set', version: node.version, ...nextEpoch }]);
    return new Term(session, { type: 'check', path: CONTROLLER_EPOCH, version: node.version + 1 }, value.epoch);
  }

  write(operations: readonly StoreOperation[]): Promise<void> {
    return this.session.write([this.fence, ...operations]);
  }
}
