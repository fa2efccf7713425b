import { isRefusal, type ControllerApi } from '../controller/controller-api';

/** Hands out this broker's blocks of producer ids. What is left of a block at a restart is never used. */
export class ProducerIds {
  private nextId = 0;
  private endId = 0;
  private spare: { readonly firstId: number; readonly count: number } | undefined;
  private refill: Promise<boolean> | undefined;
  private staysAhead = false;

  constructor(private readonly controller: Pick<ControllerApi, 'allocateProducerIds'>) {}

  /** From now on a whole block is kept in hand, for when the controller is away. Call it again when one may be back. */
  fetchAhead(): void {
    this.staysAhead = true;
    if (this.spare === undefined) this.refill ??= this.fetchBlock();
  }

  /** Undefined when the controller can't give a block now. */
  async take(): Promise<number | undefined> {
    while (this.nextId === this.endId) {
      if (this.spare !== undefined) {
        this.nextId = this.spare.firstId;
        this.endId = this.spare.firstId + this.spare.count;
        this.spare = undefined;
      } else if (!(await (this.refill ??= this.fetchBlock()))) {
        return undefined;
      }
    }
    if (this.staysAhead) this.fetchAhead();
    return this.nextId++;
  }

  private async fetchBlock(): Promise<boolean> {
    const block = await this.controller.allocateProducerIds();
    this.refill = undefined;
    if (isRefusal(block)) return false;
    this.spare = block;
    return true;
  }
}
