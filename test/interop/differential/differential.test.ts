import { readFile } from 'node:fs/promises';
import { afterAll, beforeAll, describe, expect, onTestFailed, test } from 'vitest';
import { apiVersionsApi } from '../../../src/protocol/apis/api-versions';
import { versionsOf } from '../../support/all-apis';
import { WireClient } from '../../support/wire-client';
import type { BrokerProcess } from '../peers/broker-process';
import { startKafka } from '../peers/kafka';
import { startMillrace } from '../peers/millrace';
import { allScripts } from './all-scripts';
import { prepareBroker, SHARED_SETTINGS } from './brokers';
import { claimsOf, explains, type Mismatch, mismatchesOf } from './comparison';
import { clusterDifferences, differences } from './differences';
import { play } from './script';

/** ACLs can be stored, and bind no script. The comparison of three brokers runs without an authorizer. */
const SETTINGS = {
  ...SHARED_SETTINGS,
  'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
  'super.users': 'User:ANONYMOUS',
};

let kafka: BrokerProcess;
let millrace: BrokerProcess;
const covered = new Set<string>();
const allMismatches: Mismatch[] = [];

beforeAll(async () => {
  millrace = await startMillrace(SETTINGS);
  kafka = await startKafka(SETTINGS);
  await Promise.all([prepareBroker(kafka.port), prepareBroker(millrace.port)]);
});

afterAll(() => Promise.all([kafka?.close(), millrace?.close()]));

describe('Millrace answers as Kafka does', () => {
  for (const [index, script] of allScripts.entries()) {
    test(script.name, async () => {
      onTestFailed(() => console.error(`Millrace's log ends:\n${millrace.log.slice(-2000)}`));
      const mismatches: Mismatch[] = [];
      for (const version of script.versions) {
        const playOn = (name: string, { port }: BrokerProcess) =>
          play(script, version, port, `s${index}v${version}-`).catch((cause) => {
            throw new Error(`Version ${version} did not run to its end on ${name}`, { cause });
          });
        const [theirs, ours] = await Promise.all([playOn('Kafka', kafka), playOn('Millrace', millrace)]);
        expect(theirs.observations).not.toEqual([]);
        for (const request of ours.covered) covered.add(request);
        for (const mismatch of mismatchesOf(theirs.observations, ours.observations)) {
          mismatches.push({ script: script.name, version, ...mismatch });
        }
      }
      allMismatches.push(...mismatches);
      expect(mismatches.filter((mismatch) => !differences.some((each) => explains(each, mismatch)))).toEqual([]);
    });
  }
});

describe('once all the scripts have run', () => {
  test('they have compared every version of every API that Millrace advertises', async () => {
    const client = await WireClient.connect(millrace.port);
    const { apiKeys } = await client.send(apiVersionsApi, 0, {}).finally(() => client.close());
    const advertised = apiKeys.flatMap((api) => versionsOf(api).map((version) => `${api.apiKey}:${version}`));
    expect(covered).toEqual(new Set(advertised));
  });

  test('every declared difference has occurred', () => {
    const claims = differences.flatMap(claimsOf);
    expect(claims.filter((claim) => !allMismatches.some((mismatch) => explains(claim, mismatch)))).toEqual([]);
  });
});

test('every declared difference has its row in the docs', async () => {
  const page = await readFile(new URL('../../../docs/differences.md', import.meta.url), 'utf8');
  const rows = page.split('\n').map((line) => line.split('|')[1]?.trim());
  expect([...differences, ...clusterDifferences].map(({ row }) => row).filter((row) => !rows.includes(row))).toEqual(
    [],
  );
});
