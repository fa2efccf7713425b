import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { CONSOLE_ASSETS } from '../../scripts/bundle-console';
import { silentLogger } from '../../src/ports/logger';
import type { ClusterOptions, TestCluster } from '../../src/testing/start-cluster';
import type { AnswerOf, AskOf, CallName } from '../../src/ui/api/calls';
import { DEFAULT_RECORD_TIMES, type RecordTimes } from '../../src/ui/records/record-times';
import { startConsole, type ConsoleOptions } from '../../src/ui/server/console-server';
import { clientOf, clusterForTest } from '../testing/kit-rig';
import { patient } from './patient';

/** So that a slow machine neither passes for a silent broker nor decides where a step ends. */
export const PATIENT_TIMES = Object.fromEntries(
  Object.keys(DEFAULT_RECORD_TIMES).map((name) => [name, 30_000]),
) as Record<keyof RecordTimes, number>;

/** Stand-ins for the browser app, which test/interop/console tests. */
function placeholderAssets() {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-assets-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const file of CONSOLE_ASSETS) writeFileSync(join(folder, file), `/* ${file} */`);
  return folder;
}

/** Calls as a page does. A failure rejects with its `status`, `code` and `message`. */
export function callerOf(url: string) {
  return async <Name extends CallName>(name: Name, ask: AskOf<Name>): Promise<AnswerOf<Name>> => {
    const response = await fetch(`${url}/api/calls/${name}`, {
      method: 'POST',
      headers: { 'Content-Type': 'application/json', Origin: url },
      body: JSON.stringify(ask),
    });
    const body = await response.json();
    if (!response.ok) throw Object.assign(new Error(), body, { status: response.status });
    return body as AnswerOf<Name>;
  };
}

export async function consoleOn(cluster: TestCluster, options: Partial<ConsoleOptions> = {}, logger = silentLogger) {
  const client = clientOf(cluster, { clientId: 'console' });
  const running = await startConsole(
    // A stopped broker is waited for by its offsets, so those keep their time limit.
    { client, admin: patient(client.admin(), ['listOffsets']), logger },
    {
      port: 0,
      isReadOnly: false,
      clusterAddresses: cluster.bootstrapServers,
      pace: { watchedMs: 100, idleMs: 100 },
      recordTimes: PATIENT_TIMES,
      assetsFolder: options.assetsFolder ?? placeholderAssets(),
      ...options,
    },
  );
  onTestFinished(() => running.close());
  return { url: running.url, call: callerOf(running.url) };
}

/** A cluster, a console on it, and a client for the test's own use. */
export async function consoleForTest(clusterOptions: ClusterOptions = {}, options: Partial<ConsoleOptions> = {}) {
  const cluster = await clusterForTest(clusterOptions);
  const client = clientOf(cluster);
  return { cluster, client, admin: client.admin(), ...(await consoleOn(cluster, options)) };
}
