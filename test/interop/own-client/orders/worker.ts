import { openSync, writeSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { Client, serdes } from '../../../../src/entry/client';
import { BAD_ORDER_MESSAGE, SESSION_TIMEOUT_MS, SLOW_ORDER_MS, type Order } from './order';

const [bootstrapServer, groupProtocol, topic, ledgerFile] = process.argv.slice(2);
/** All workers append to it, so it shows the order in which things were done. */
const ledger = openSync(ledgerFile, 'a');

const consumer = new Client({ bootstrapServers: [bootstrapServer] }).consumer({
  groupId: topic,
  groupProtocol: groupProtocol as 'classic' | 'consumer',
  topics: [topic],
  value: serdes.json<Order>(),
  autoOffsetReset: 'earliest',
  autoCommitIntervalMs: 500,
  sessionTimeoutMs: SESSION_TIMEOUT_MS,
  heartbeatIntervalMs: 200,
  onFailure: { deadLetterTopic: `${topic}-dead` },
  onPartitionsAssigned: () => console.log('assigned'),
});

process.once('SIGTERM', () => void consumer.close());

// The process ends by itself once the consumer has closed, and with an error if that rejects.
void consumer.run(async ({ value }) => {
  const { id, trait } = value!;
  if (trait === 'bad') throw new Error(BAD_ORDER_MESSAGE);
  await delay(trait === 'slow' ? SLOW_ORDER_MS : 1);
  writeSync(ledger, `${id}\n`);
});
