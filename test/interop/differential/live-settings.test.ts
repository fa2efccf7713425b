import { expect, onTestFinished, test } from 'vitest';
import { describeConfigsApi } from '../../../src/protocol/apis/describe-configs';
import { incrementalAlterConfigsApi } from '../../../src/protocol/apis/incremental-alter-configs';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { brokerResource, Operation } from '../../support/config-requests';
import { startKafka } from '../peers/kafka';
import { startMillrace } from '../peers/millrace';
import { askOnce } from '../peers/one-request';

/** Int, short, long and double. */
const NUMERIC_TYPES = [3, 4, 5, 6];
const THIS_BROKER = brokerResource('1');

test("the numbers that Kafka lets change on a running broker can be set to Kafka's values on ours", async () => {
  const kafka = await startKafka();
  onTestFinished(() => kafka.close());
  const millrace = await startMillrace();
  onTestFinished(() => millrace.close());

  const described = await askOnce(kafka, describeConfigsApi, 4, {
    resources: [{ ...THIS_BROKER, configurationKeys: null }],
  });
  const liveNumbers = described.results[0]!.configs.filter(
    ({ readOnly, configType, value }) => !readOnly && NUMERIC_TYPES.includes(configType) && value !== null,
  );
  expect(liveNumbers.map(({ name }) => name)).toContain('num.io.threads');

  const refusals: string[] = [];
  for (const { name, value } of liveNumbers) {
    const resources = [{ ...THIS_BROKER, configs: [{ name, value, configOperation: Operation.SET }] }];
    const { responses } = await askOnce(millrace, incrementalAlterConfigsApi, 1, { resources });
    if (responses[0]!.errorCode !== ErrorCode.NONE) refusals.push(`${name}=${value}: ${responses[0]!.errorMessage}`);
  }
  // We have this one, and read it at the start like every SASL setting. Storing it would hide that it has no effect yet.
  expect(refusals).toEqual([expect.stringMatching(/^sasl\.login\.refresh\.window\.factor=.*restart/)]);
});
