import { expect, test } from 'vitest';
import { crc32c } from '../../../src/platform/checksum';
import { systemCompression } from '../../../src/platform/compression/compression';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { BatchValidator } from '../../../src/protocol/records/batch-validator';
import { topicPolicy } from '../../support/broker-settings';
import { FakeClock } from '../../support/fake-clock';
import { produceCases } from '../../support/produce-cases';

const clock = new FakeClock();

const cases = produceCases(clock.nowMs()).map((each) => [each.name, each.error, each] as const);

test.each(cases)('%s: %s', async (_name, error, { records, badRecords = [], topic, version }) => {
  const validator = new BatchValidator({ clock, compression: systemCompression, crc32c });
  const input = Buffer.from(records);

  const verdict = await validator.validate(input, topicPolicy(topic), version ?? 12);

  expect('batch' in verdict ? ErrorCode.NONE : verdict.errorCode).toBe(ErrorCode[error]);
  if ('batch' in verdict) return;
  expect(verdict.recordErrors.map((each) => each.batchIndex)).toEqual(badRecords);
  expect(input).toEqual(records);
});
