import { defineConfig } from 'vitest/config';

/** A wait ends as soon as its condition holds, so the limit only has to outlast a slow machine. */
const expect = { poll: { timeout: 30_000 } };

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/interop/**'],
          // By default one core is left idle, which on two of them is half.
          maxWorkers: '100%',
          testTimeout: 60_000,
          hookTimeout: 60_000,
          expect,
        },
      },
      {
        test: {
          name: 'interop',
          include: ['test/interop/**/*.test.ts'],
          testTimeout: 180_000,
          hookTimeout: 600_000,
          fileParallelism: false,
          sequence: { groupOrder: 1 },
          expect,
        },
      },
    ],
  },
});
