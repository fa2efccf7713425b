import { isRefusal, type ControllerApi } from '../controller/controller-api';

/** Hands out this broker's block of producer ids. What is left of a block at a restart is never used. */
export class ProducerIds {
  private nextId = 0;
  private endId = 0;
  private refill: Promise<boolean> | undefined;

  constructor(private readonly controller: Pick<ControllerApi, 'allocateProducerIds'>) {}

  /** Undefined when the controller can't give a block now. */
  async take(): Promise<number | undefined> {
    while (this.nextId === this.endId) {
      this.refill ??= this.fetchBlock();
      if (!(await this.refill)) return undefined;
    }
    return this.nextId++;
  }

  private async fetchBlock(): Promise<boolean> {
    const block = await this.controller.allocateProducerIds();
    this.refill = undefined;
    if (isRefusal(block)) return false;
    this.nextId = block.firstId;
    this.endId = block.firstId + block.count;
    return true;
  }
}
