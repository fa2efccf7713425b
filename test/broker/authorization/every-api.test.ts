import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { ALLOW_ALL } from '../../../src/broker/authorization/authorizer';
import { guardRoutes } from '../../../src/broker/authorization/authorizer-assembly';
import { settingsOption } from '../../../src/entry/check-options';
import { launchBroker } from '../../../src/entry/launch-broker';
import { EmbeddedStore } from '../../../src/metadata/embedded/embedded-store';
import { silentLogger } from '../../../src/ports/logger';
import { apiVersionsApi } from '../../../src/protocol/apis/api-versions';
import { ErrorCode } from '../../../src/protocol/error-codes';
import type { Api } from '../../../src/protocol/schema/api';
import { RpcServer } from '../../../src/rpc/rpc-server';
import { allBut } from '../../support/acl-cases/acl-case';
import { aclCases, AclStage } from '../../support/acl-cases/stage';
import { versionsOf } from '../../support/all-apis';
import { ConnectionClosedError, WireClient } from '../../support/wire-client';

// test/interop/acl-cases.test.ts shows that the cases expect what Apache Kafka answers.

const LOGIN = ['SaslHandshake', 'SaslAuthenticate'];
const BROKER = 'CLUSTER_ACTION CLUSTER';
/** Well formed for every API, and always answered. */
const BARE_REQUEST = { acks: 1 };

const stage = new AclStage(aclCases);
/** A broker that shares its store serves what other brokers ask of a controller too. */
const store = new EmbeddedStore();
let folder: string;
let broker: Awaited<ReturnType<typeof launchBroker>>;
let saslPort: number;
/** The running broker's own table. */
let served: Api[];
let advertisedKeys: Set<number>;

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), 'millrace-test-'));
  const serve = vi.spyOn(RpcServer.prototype, 'serve');
  const settings = {
    ...stage.settings,
    listeners: 'PLAINTEXT://127.0.0.1:0,SASL_PLAINTEXT://127.0.0.1:0',
    'inter.broker.listener.name': 'SASL_PLAINTEXT',
    'log.dir': folder,
  };
  broker = await launchBroker(settingsOption('test', settings), silentLogger, { store, brokerCount: 1 });
  const { decoder } = (serve.mock.contexts[0] as RpcServer)['parts'];
  served = decoder['routesByKey'].flatMap((route) => route?.api ?? []);
  saslPort = broker.listeners[1]!.port;
  await stage.open(broker.listeners[0]!.port, saslPort);
  const { apiKeys } = await stage.userWith([]).send(apiVersionsApi, 0, {});
  advertisedKeys = new Set(apiKeys.map(({ apiKey }) => apiKey));
});

afterAll(async () => {
  await stage.close();
  await broker?.stop({ handOver: false });
  await store.close();
  rmSync(folder, { recursive: true, force: true });
});

const inEveryVersion = (apis: Api[]) => apis.flatMap((api) => versionsOf(api).map((version) => ({ api, version })));

describe('in the dispatch table', () => {
  test('all but ApiVersions and the login itself are refused before a login', async () => {
    const answered = new Set<string>();
    for (const { api, version } of inEveryVersion(served.filter(({ name }) => !LOGIN.includes(name)))) {
      // The same bytes are answered after a login, so it isn't for their form that they are refused.
      await stage.userWith([]).send(api, version, BARE_REQUEST);
      const stranger = await WireClient.connect(saslPort);
      const outcome = await stranger.send(api, version, BARE_REQUEST).catch((error: unknown) => error);
      if (!(outcome instanceof ConnectionClosedError)) answered.add(api.name);
      await stranger.close();
    }
    expect([...answered]).toEqual(['ApiVersions']);
  });

  test("every version of Kafka's APIs has a case", () => {
    const covered = aclCases.flatMap(({ api, versions }) => versions.map((version) => `${api.name} ${version}`));
    const kafkas = served.filter(({ key, name }) => advertisedKeys.has(key) && !LOGIN.includes(name));
    expect(new Set(covered)).toEqual(
      new Set(inEveryVersion(kafkas).map(({ api, version }) => `${api.name} ${version}`)),
    );
  });

  test('every other request takes CLUSTER_ACTION, and nothing else', async () => {
    const internal = served.filter(({ key }) => !advertisedKeys.has(key));
    expect(internal.map(({ name }) => name)).toEqual(expect.arrayContaining(['FetchImage', 'DeliverMarkers']));
    for (const { api, version } of inEveryVersion(internal)) {
      const isDenied = async (rights: string[]) =>
        (await stage.userWith(rights).send(api, version, {})).errorCode === ErrorCode.CLUSTER_AUTHORIZATION_FAILED;
      const denials = [await isDenied([]), await isDenied(allBut(BROKER)), await isDenied([BROKER])];
      expect(denials, api.name).toEqual([true, true, false]);
    }
  });

  test("each of Kafka's APIs has its rule in the docs", () => {
    const page = readFileSync(new URL('../../../docs/acls.md', import.meta.url), 'utf8');
    const listed = new Set(page.split('\n').flatMap((line) => line.split('|')[1]?.match(/\w+/g) ?? []));
    expect(served.filter(({ key, name }) => advertisedKeys.has(key) && !listed.has(name))).toEqual([]);
  });
});

test.each(aclCases.map((each) => [each.name, each] as const))('%s', (_name, each) => stage.check(each));

test('a route that has no rule stops the start, even without ACLs', () => {
  const route = { api: { ...apiVersionsApi, key: 999, name: 'Novelty' }, handle: vi.fn() };
  expect(() => guardRoutes([route], { authorizer: ALLOW_ALL })).toThrow('Novelty has a rule');
});
