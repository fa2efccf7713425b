import type { Refusal } from '../controller/controller-api';

export interface TopicAutoCreation {
  /**
   * Creates missing topics with the broker's defaults, and `__consumer_offsets` with its own settings. Resolves, with
   * the names that were refused, once the image shows all the others. `auto.create.topics.enable` is the caller's to check.
   */
  create(names: readonly string[]): Promise<ReadonlyMap<string, Refusal>>;
}
