import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { PROJECT_ROOT } from '../../../scripts/bundle';
import { run } from '../peers/program';

const EXAMPLES = join(PROJECT_ROOT, 'examples');
const BUILT = join(PROJECT_ROOT, '.cache', 'examples');

const OUTPUTS = {
  'absorb-duplicates.ts': ['6 deliveries: 3 entries, 3 ids, 3 receipts'],
  'avoid-loss.ts': ['booked first', 'stopped at offset 1', 'booked second', 'booked third'],
  'exactly-once.ts': ['after 2 tries: 1, 4, 9'],
  'keep-order.ts': ['order-1', 'order-2', 'order-3'].map((key) => `${key}: placed, paid, shipped`),
  'opentelemetry.ts': ['checkout > send orders', 'process orders > send invoices', 'send orders > process orders'],
  'revenue-per-minute.ts': [
    '09:00 customer-1: 42.50',
    '09:00 customer-2: 8.00',
    '09:01 customer-1: 5.00',
    'late: customer-2',
  ],
  'sessions.ts': [
    'visitor-1, 09:00 to 09:50: /, /shoes, /cart',
    'visitor-1, 11:00 to 11:00: /orders',
    'visitor-2, 09:10 to 09:10: /',
  ],
  'word-count.ts': ['be: 2', 'not: 1', 'or: 1', 'to: 2'],
};

test('every example has its output here', () => {
  expect(readdirSync(EXAMPLES).filter((name) => name.endsWith('.ts'))).toEqual(Object.keys(OUTPUTS));
});

test.concurrent.for(Object.entries(OUTPUTS))(
  '%s prints what it should, and its process ends',
  async ([name, lines], { expect }) => {
    mkdirSync(BUILT, { recursive: true });
    const outfile = join(BUILT, name.replace(/ts$/, 'mjs'));
    const alias = {
      'millrace/streams': './src/entry/streams.ts',
      'millrace/testing': './src/testing/start-cluster.ts',
      millrace: './src/entry/client.ts',
    };
    const options = {
      absWorkingDir: PROJECT_ROOT,
      alias,
      bundle: true,
      packages: 'external',
      platform: 'node',
      format: 'esm',
    } as const;
    await build({ ...options, entryPoints: [join(EXAMPLES, name)], outfile });

    expect((await run(process.execPath, [outfile])).stdout.trimEnd().split('\n')).toEqual(lines);
  },
);
