import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { definedApis, PROTOCOL_PATH, protocolReference } from '../../scripts/protocol-reference';
import { apiVersionsApi } from '../../src/protocol/apis/api-versions';
import { produceApi } from '../../src/protocol/apis/produce';
import { ErrorCode } from '../../src/protocol/error-codes';
import { Reader } from '../../src/protocol/wire/reader';
import { startFaultyBroker } from '../support/faulty-broker';
import { requestFrame } from '../support/wire-client';

test('docs/protocol.md is what `npm run docs` writes, and lists exactly the APIs that are advertised', async () => {
  expect(readFileSync(PROTOCOL_PATH, 'utf8')).toBe(await protocolReference());
  const { apiKeys } = await (await startFaultyBroker()).client.wire.send(apiVersionsApi, 0, {});
  expect(apiKeys).toMatchObject((await definedApis()).map(({ key, maxVersion }) => ({ apiKey: key, maxVersion })));
});

test('Produce is advertised from version 0, which still closes the connection', async () => {
  const { wire } = (await startFaultyBroker()).client;
  const { apiKeys } = await wire.send(apiVersionsApi, 0, {});
  expect(apiKeys[0]).toEqual({ apiKey: produceApi.key, minVersion: 0, maxVersion: 13 });
  wire.writeRaw(requestFrame({ apiKey: produceApi.key, version: 2, flexible: false }, (body) => body.reserve(10)));
  await expect(wire.nextFrame()).rejects.toThrow(/Closed/);
});

test('an ApiVersions from the future is answered in the oldest layout, with our range', async () => {
  const { wire } = (await startFaultyBroker()).client;
  wire.writeRaw(requestFrame({ apiKey: apiVersionsApi.key, version: 99, flexible: true }, (body) => body.int8(5), 42));
  const reader = new Reader().reset(await wire.nextFrame());
  expect(reader.int32()).toBe(42);
  expect(apiVersionsApi.codec(0).decodeResponse(reader)).toMatchObject({
    errorCode: ErrorCode.UNSUPPORTED_VERSION,
    apiKeys: [{ apiKey: apiVersionsApi.key, minVersion: 0, maxVersion: 4 }],
  });
  expect(reader.remaining).toBe(0);
});
