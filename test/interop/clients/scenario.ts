import type { Client } from './client';
import type { Stage } from './stage';

export interface Scene {
  /** Opened for this scenario alone. */
  readonly client: Client;
  readonly stage: Stage;
  /** Names that no other scenario uses. */
  readonly topic: string;
  readonly group: string;
}

/** Declares one test for one kind of client. */
export type Scenario = (name: string, play: (scene: Scene) => Promise<void>) => void;
