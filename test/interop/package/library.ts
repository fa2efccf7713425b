import { randomUUID } from 'node:crypto';
import { readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { createTopicsApi } from '../../../src/protocol/apis/create-topics';
import { fetchApi } from '../../../src/protocol/apis/fetch';
import { produceApi } from '../../../src/protocol/apis/produce';
import { readResponseHeader } from '../../../src/protocol/headers';
import type { Api, RequestInputOf } from '../../../src/protocol/schema/api';
import { Reader } from '../../../src/protocol/wire/reader';
import { makeBatch, readBatches } from '../../support/batches';
import { requestFrame } from '../../support/wire-client';
import { run } from '../peers/program';
import { connectString, type ZooKeeperEnsemble } from '../peers/zookeeper';
import { CLIENT_SCENARIO } from './client-sources';
import { CODECS } from './commands';
import { STREAMS_SCENARIO } from './streams-sources';

/** Programs that import the entry points, in a project that has installed the package and Jest. */
export function testLibrary(installed: () => { project: string; zooKeeper: ZooKeeperEnsemble }) {
  let project: string;
  let zooKeeper: ZooKeeperEnsemble;
  const write = (name: string, content: string) => writeFileSync(join(project, name), content);
  const node = (...args: string[]) => run(process.execPath, args, { cwd: project });

  beforeAll(() => void ({ project, zooKeeper } = installed()));

  /** Each batch is sent in one codec to a topic that keeps another, so the broker must read and write all four. */
  function codecRequests() {
    const frame = <A extends Api>(api: A, version: number, request: RequestInputOf<A>) =>
      requestFrame(api.codec(version), (writer) => api.codec(version).encodeRequest(writer, request)).toString(
        'base64',
      );
    const topics = CODECS.map((name) => ({
      name,
      numPartitions: 1,
      replicationFactor: 1,
      configs: [{ name: 'compression.type', value: name }],
    }));
    const topicData = CODECS.map((name, index) => ({
      name,
      partitionData: [{ index: 0, records: makeBatch([name], { codec: CODECS.at(index - 1) }) }],
    }));
    const partitions = [{ partition: 0, partitionMaxBytes: 1000 }];
    return [
      frame(createTopicsApi, 7, { topics }),
      frame(produceApi, 9, { acks: -1, timeoutMs: 30_000, topicData }),
      frame(fetchApi, 12, { topics: CODECS.map((topic) => ({ topic, partitions })) }),
    ];
  }

  const scenario = () => `async () => {
    const cluster = await startCluster();
    const [host, port] = cluster.bootstrapServers[0].split(':');
    const socket = net.connect(Number(port), host);
    const chunks = socket[Symbol.asyncIterator]();
    for (const request of ${JSON.stringify(codecRequests())}) {
      socket.write(Buffer.from(request, 'base64'));
      let reply = Buffer.alloc(0);
      while (reply.length < 4 || reply.length < 4 + reply.readInt32BE(0)) {
        reply = Buffer.concat([reply, (await chunks.next()).value]);
      }
      fs.writeFileSync('last-reply', reply.subarray(4));
    }
    socket.destroy();
    await cluster[Symbol.asyncDispose]();
    await (await startCluster({ brokers: 3 })).close();
    const broker = await startBroker({ settings: { listeners: 'PLAINTEXT://127.0.0.1:0', 'log.dirs': 'data' } });
    await broker.close();
    const settings = { 'zookeeper.connect': '${connectString(zooKeeper.servers, `/${randomUUID()}`)}', listeners: 'PLAINTEXT://127.0.0.1:0' };
    await (await startBroker({ settings: { ...settings, 'log.dirs': fs.mkdtempSync('data-') } })).close();
    await (${CLIENT_SCENARIO})();
    await (${STREAMS_SCENARIO})();
  }`;
  const IMPORTS = `import fs from 'node:fs'; import net from 'node:net';
    import { startBroker } from 'millrace/broker'; import { startCluster } from 'millrace/testing';
    import { Client, ClientError, ItemsError, serdes } from 'millrace';
    import { Streams, StreamsBuilder, StreamsError, TopologyTestDriver } from 'millrace/streams';`;
  const REQUIRES = `const fs = require('node:fs'); const net = require('node:net');
    const { startBroker } = require('millrace/broker'); const { startCluster } = require('millrace/testing');
    const { Client, ClientError, ItemsError, serdes } = require('millrace');
    const { Streams, StreamsBuilder, StreamsError, TopologyTestDriver } = require('millrace/streams');`;

  test.each([
    ['ESM', 'use.mjs', () => `${IMPORTS} await (${scenario()})();`, []],
    ['require', 'use.cjs', () => `${REQUIRES} (${scenario()})();`, []],
    [
      'Jest',
      'use.test.js',
      () => `${REQUIRES} test('codecs', ${scenario()}, 60000);`,
      ['node_modules/jest/bin/jest.js'],
    ],
  ])(
    'the entry points work with every codec, three brokers, ZooKeeper and stores on disk under %s',
    async (_loader, file, source, runner) => {
      for (const name of ['last-reply', 'read', 'streamed']) rmSync(join(project, name), { force: true });
      write(file, source());
      const { stderr } = await node(...runner, file);
      expect(stderr).not.toMatch(/did not exit|WARN|ERROR/);
      expect(readFileSync(join(project, 'read'), 'utf8')).toBe(`none,${CODECS}`);
      expect(JSON.parse(readFileSync(join(project, 'streamed'), 'utf8'))).toEqual({
        counts: [2, 3],
        restoredCount: 0,
        driven: 2,
        argumentError: ['ClientError'],
        topologyError: ['StreamsError'],
      });
      const reader = new Reader(Infinity).reset(readFileSync(join(project, 'last-reply')));
      readResponseHeader(reader, fetchApi.codec(12));
      const { responses } = fetchApi.codec(12).decodeResponse(reader);
      expect(responses.flatMap(({ partitions }) => readBatches(partitions[0]!.records))).toMatchObject(
        CODECS.map((codec) => ({ codec, records: [{ value: codec }] })),
      );
    },
  );

  test('importing the client loads no broker code, and no codec', async () => {
    const script = `require('millrace'); console.log(Object.keys(require.cache).join())`;
    const file = join(realpathSync(project), 'node_modules/millrace/dist/client.js');
    expect((await node('--eval', script)).stdout.trim()).toBe(file);
    const sources = Array.from(readFileSync(file, 'utf8').matchAll(/^\/\/ src\/(\w+)\//gm), ([, layer]) => layer);
    expect([...new Set(sources)].sort()).toEqual(['base', 'client', 'entry', 'platform', 'ports', 'protocol', 'rpc']);
  });

  test('a process lives while its client waits for a broker that is down', async () => {
    const script = `
      const { Client } = require('millrace');
      const server = require('node:net').createServer((socket) => socket.destroy()).unref();
      server.listen(0, '127.0.0.1', () => {
        const client = new Client({ bootstrapServers: '127.0.0.1:' + server.address().port });
        client.producer({ maxBlockMs: 500 }).send({ topic: 'a', value: '' }).catch(({ code }) => client.close().then(() => console.log(code)));
      });`;
    expect((await node('--eval', script)).stdout).toBe('TIMED_OUT\n');
  });

  test('nothing but the documented names is exported', async () => {
    const script = `console.log(['', '/broker', '/testing'].flatMap((name) => Object.keys(require('millrace' + name))).join())`;
    expect((await node('--eval', script)).stdout).toBe(
      'Client,ClientError,ItemsError,headerText,outcomesOf,partitionForKey,serdes,startBroker,startCluster\n',
    );
    expect((await node('--eval', `console.log(Object.keys(require('millrace/streams')).join())`)).stdout).toBe(
      'EmitStrategy,JoinWindows,SessionWindows,SlidingWindows,Streams,StreamsBuilder,StreamsError,TimeWindows,TopologyTestDriver,windowedSerde\n',
    );
    await expect(node('--eval', "require('millrace/dist/cli.js')")).rejects.toThrow('ERR_PACKAGE_PATH_NOT_EXPORTED');
  });
}
