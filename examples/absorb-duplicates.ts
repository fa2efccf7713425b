// A consumer that crashes between its work and its commit does that work again. Here are three ways to make that harmless.
import { mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client, serdes } from 'millrace';
import { startCluster } from 'millrace/testing';

interface Payment {
  readonly id: number;
  readonly cents: number;
}

// 1. Look first. It is safe because records with one key are never handled at the same time.
const ledger: Payment[] = [];
function lookFirst(payment: Payment): void {
  if (!ledger.some(({ id }) => id === payment.id)) ledger.push(payment);
}

// 2. Write to a set, where a second add changes nothing. Any overwrite by key works the same way.
const paidIds = new Set<number>();
function addToSet({ id }: Payment): void {
  paidIds.add(id);
}

// 3. Let the sink refuse a second copy. A file's name stands in for a unique column here.
const receipts = await mkdtemp(join(tmpdir(), 'receipts-'));
async function insertOnce({ id, cents }: Payment): Promise<void> {
  try {
    await writeFile(join(receipts, `${id}.txt`), `${cents}\n`, { flag: 'wx' });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  }
}

const cluster = await startCluster();
const client = new Client({ bootstrapServers: cluster.bootstrapServers });
const value = serdes.json<Payment>();
const payments = [1, 2, 3].map((id) => ({ topic: 'payments', key: String(id), value: { id, cents: 100 * id } }));
await client.producer({ value }).sendBatch(payments);

// Neither consumer commits, so the second gets all that the first did, as after a crash.
let deliveries = 0;
for (let life = 1; life <= 2; life++) {
  const consumer = client.consumer({
    groupId: 'billing',
    topics: ['payments'],
    autoOffsetReset: 'earliest',
    enableAutoCommit: false,
    value,
  });
  await consumer.run(async ({ value: payment }) => {
    if (payment === null) return;
    lookFirst(payment);
    addToSet(payment);
    await insertOnce(payment);
    if (++deliveries === life * payments.length) await consumer.close();
  });
}

console.log(
  `${deliveries} deliveries: ${ledger.length} entries, ${paidIds.size} ids, ${(await readdir(receipts)).length} receipts`,
);
await rm(receipts, { recursive: true });
await client.close();
await cluster.close();
