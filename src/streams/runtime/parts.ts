import type { Admin } from '../../client/api/admin';
import type { ClientHost } from '../../ports/host';
import type { StateFolder } from '../../ports/key-value-store';
import type { RestoreProgress } from '../api/application';
import type { BuiltTopology } from '../topology/topology';
import type { Settings } from './settings';
import type { StreamsClient } from './streams-client';
import type { Topics } from './topics';

/** What all parts of a started instance share. */
export interface RuntimeParts {
  readonly topology: BuiltTopology;
  readonly settings: Settings;
  readonly host: Pick<ClientHost, 'clock' | 'logger' | 'random'>;
  readonly client: StreamsClient;
  readonly admin: Admin;
  readonly topics: Topics;
  /** Undefined if no store is on disk. */
  readonly folder: StateFolder | undefined;
  /** Never throws. */
  readonly onRestore: (progress: RestoreProgress) => void;
}
