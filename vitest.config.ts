import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { MAX_FILES_AT_ONCE } from './test/interop/peers/loopback.ts';
import { LongestFirst } from './test/support/longest-first.ts';

/** A wait ends as soon as its condition holds, so the limit only has to outlast a slow machine. */
const expect = { poll: { timeout: 30_000 } };

const interop = { testTimeout: 180_000, hookTimeout: 600_000, expect, globalSetup: 'test/interop/peers/millrace.ts' };

/** The first starts dozens of processes, and the second compares timeouts of a tenth of a second. */
const NEED_THE_MACHINE = ['test/interop/chaos/chaos.test.ts', 'test/interop/differential/differential.test.ts'];

/** The first starts dozens of processes that mostly wait, and the second, which mostly installs, doesn't mind. */
const ONE_PAIR = ['test/interop/clients/each-client.test.ts', 'test/interop/package.test.ts'];

const SAFETY_RULES = 'test/simulator/removed-rules.test.ts';

export default defineConfig({
  test: {
    sequence: { sequencer: LongestFirst },
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/interop/**', SAFETY_RULES],
          // For most of the run one worker only waits for the simulator, whose processes take the CPU that is left.
          maxWorkers: availableParallelism() + 1,
          // Loading the broker afresh for each file would take longer than most files' tests.
          isolate: false,
          restoreMocks: true,
          testTimeout: 60_000,
          hookTimeout: 60_000,
          expect,
        },
      },
      {
        test: {
          ...interop,
          name: 'interop-in-threes',
          include: ['test/interop/**/*.test.ts'],
          exclude: [...NEED_THE_MACHINE, ...ONE_PAIR],
          // Most of them wait for sessions and heartbeats, so two would leave the cores idle.
          maxWorkers: MAX_FILES_AT_ONCE,
          sequence: { groupOrder: 1 },
        },
      },
      {
        test: {
          ...interop,
          name: 'interop-alone',
          include: NEED_THE_MACHINE,
          fileParallelism: false,
          sequence: { groupOrder: 2 },
        },
      },
      {
        test: {
          ...interop,
          name: 'interop-one-pair',
          include: ONE_PAIR,
          maxWorkers: 2,
          // Five clients, on one broker and on three, where kafkajs has two clusters.
          maxConcurrency: 11,
          sequence: { groupOrder: 3 },
        },
      },
      { test: { name: 'rules', include: [SAFETY_RULES], testTimeout: 900_000, sequence: { groupOrder: 4 } } },
    ],
  },
});
