import { createRequire } from 'node:module';

/** Loads a dependency at the moment it is needed, so that a start pays only for what it uses. */
export const loadPackage: (name: string) => unknown = createRequire(import.meta.url);
