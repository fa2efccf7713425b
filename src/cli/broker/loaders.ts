import type { Loaders } from '../commands';

export const BROKER_COMMANDS: Loaders = {
  start: () => import('./start'),
  cluster: () => import('./cluster'),
  'migrate-metadata': () => import('./migrate-metadata'),
  'repair-log': () => import('./repair-log'),
};
