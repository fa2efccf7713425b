import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { PROJECT_ROOT } from '../../../scripts/bundle';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { commitOffsets } from '../../monitoring/commit-offsets';
import { makeBatch } from '../../support/batches';
import { connectRecordClient } from '../../support/record-client';
import { get, MONITORED } from '../../support/scrapes';
import { temporaryFolder } from '../../support/temporary-folder';
import { startMillrace } from '../peers/millrace';
import { run } from '../peers/program';
import { ALERT_CASES, type AlertCase } from './alert-cases';

const RULES_FILE = join(PROJECT_ROOT, 'config/alert-rules.yml');
const rules = readFileSync(RULES_FILE, 'utf8');
const promtool = (args: string[], input?: string) => run('promtool', args, { input, mayFail: true });
const allOf = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, found]) => found!);

test("promtool accepts a working broker's metrics, and they have all that the rules name", async () => {
  const broker = await startMillrace({ ...MONITORED, 'offsets.topic.num.partitions': 1 });
  onTestFinished(() => broker.close());
  const client = await connectRecordClient(broker.port);
  await client.createTopic();
  await client.produce(makeBatch(['a', 'b']));
  await client.fetch(0);
  await client.fetch(99);
  for (const groupId of ['billing', 'a"b\\c\nd\r\0{é}', `${'x'.repeat(199)}😀😀`]) {
    await commitOffsets(broker.port, groupId, 'orders', [1]);
  }
  const { port } = JSON.parse(/^.*Serving metrics.*$/m.exec(broker.log)![0]);
  const { text: page } = await get(port, '/metrics');

  expect(allOf(page, /^millrace_group_lag_records\{[^\n]*\} (\d+)$/gm)).toEqual(['1', '1', '1']);
  expect(await promtool(['check', 'metrics'], page)).toEqual({ exitCode: 0, stdout: '', stderr: '' });
  expect((await promtool(['check', 'metrics'], page.replaceAll('requests_total', 'requests'))).exitCode).not.toBe(0);

  const served = [...allOf(page, /^# TYPE (\w+) (?:counter|gauge)/gm), ...allOf(page, /^(\w+_bucket)\{/gm)];
  const named = allOf(rules, /\b((?:millrace|process|nodejs)_\w+)/g);
  expect(named.length).toBeGreaterThan(15);
  expect(named.filter((name) => !served.includes(name))).toEqual([]);
  for (const error of allOf(rules, /error=~"(.*)"/g).flatMap((choices) => choices.split('|'))) {
    expect(Object.keys(ErrorCode)).toContainEqual(expect.stringMatching(`^${error}$`));
  }
});

test('promtool accepts the rules', async () => {
  expect(await promtool(['check', 'rules', '--lint-fatal', RULES_FILE])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining(`SUCCESS: ${Object.keys(ALERT_CASES).length} rules found`),
  });
});

function ruleTests(alertname: string, { trouble, calm, labels, summary, isCritical, isClusterWide }: AlertCase) {
  const target = 'job="millrace",instance="b1"';
  const testOf = (series: AlertCase['trouble'], exp_alerts: object[]) => ({
    interval: '1m',
    input_series: Object.entries(series).map(([name, values]) => ({
      series: name.includes('{') ? name.replace('{', `{${target},`) : `${name}{${target}}`,
      values,
    })),
    alert_rule_test: [{ eval_time: '40m', alertname, exp_alerts }],
  });
  const severity = isCritical ? 'critical' : 'warning';
  const exp_labels = { job: 'millrace', instance: isClusterWide ? undefined : 'b1', severity, ...labels };
  return [testOf(trouble, [{ exp_labels, exp_annotations: { summary } }]), testOf(calm, [])];
}

test('each alert fires in its trouble, and not short of it', async () => {
  expect(Object.keys(ALERT_CASES)).toEqual(allOf(rules, /- alert: (\w+)/g));
  const file = join(temporaryFolder(), 'tests.yml');
  const tests = Object.entries(ALERT_CASES).flatMap(([name, each]) => ruleTests(name, each));
  writeFileSync(file, JSON.stringify({ rule_files: [RULES_FILE], evaluation_interval: '1m', tests }));
  const { exitCode, stdout, stderr } = await promtool(['test', 'rules', file]);
  expect(exitCode, stdout + stderr).toBe(0);
});
