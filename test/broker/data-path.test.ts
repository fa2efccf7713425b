import { Server } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { NodeFile } from '../../src/platform/disk/node-file';
import { NodeNetwork } from '../../src/platform/network/node-network';
import { makeBatch, valuesIn } from '../support/batches';
import { connectRecordClient } from '../support/record-client';
import { startTestBroker } from '../support/test-broker';

const VALUE = 'x'.repeat(500_000);

/** Fetches one large record, and counts the bytes of its segment that passed through the broker's memory. */
async function fetchLargeRecord(settings = {}) {
  const { port, logger } = await startTestBroker(settings);
  const client = await connectRecordClient(port);
  await client.createTopic();
  await client.produce(makeBatch([VALUE]));
  const reads = [vi.spyOn(NodeFile.prototype, 'read'), vi.spyOn(NodeFile.prototype, 'readSync')];
  onTestFinished(() => reads.forEach((spy) => spy.mockRestore()));
  expect(valuesIn((await client.fetch(0)).records)).toEqual([VALUE]);
  return {
    dataPath: logger.entries.find(({ message }) => message === 'Listening')?.fields.dataPath,
    copiedBytes: reads.flatMap((spy) => spy.mock.calls).reduce((sum, [, , length]) => sum + length, 0),
  };
}

// Only Linux has the system calls.
test.runIf(process.platform === 'linux')('by default a large fetch is sent without being copied', async () => {
  const { dataPath, copiedBytes } = await fetchLargeRecord();
  expect(dataPath).toBe('tuned');
  expect(copiedBytes).toBeLessThan(VALUE.length / 10);
});

test('with millrace.data.path=portable it is read and then written', async () => {
  const { dataPath, copiedBytes } = await fetchLargeRecord({ 'millrace.data.path': 'portable' });
  expect(dataPath).toBe('portable');
  expect(copiedBytes).toBeGreaterThan(VALUE.length);
});

test('socket.send.buffer.bytes and socket.receive.buffer.bytes reach the listener', async () => {
  const listen = vi.spyOn(NodeNetwork.prototype, 'listen');
  onTestFinished(() => listen.mockRestore());
  await startTestBroker({ 'socket.send.buffer.bytes': 8192, 'socket.receive.buffer.bytes': 16_384 });
  expect(listen.mock.calls.map(([options]) => options)).toMatchObject([
    { sendBufferBytes: 8192, receiveBufferBytes: 16_384 },
  ]);
});

test.each([
  [{}, 4096],
  [{ 'socket.listen.backlog.size': 7 }, 7],
])('with %j the system is asked to hold %i connections until they are accepted', async (settings, backlog) => {
  const listen = vi.spyOn(Server.prototype, 'listen');
  onTestFinished(() => listen.mockRestore());
  await startTestBroker(settings);
  expect(listen.mock.calls).toMatchObject([[{ backlog }]]);
});
