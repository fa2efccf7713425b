import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { FEED_KEY, readNode } from '../../../src/metadata/store-layout';
import { ErrorCode } from '../../../src/protocol/error-codes';
import * as accessCallApis from '../../../src/protocol/internal/access-calls';
import * as callApis from '../../../src/protocol/internal/controller-calls';
import { fetchImageApi } from '../../../src/protocol/internal/fetch-image';
import type { Api } from '../../../src/protocol/schema/api';
import type { Field } from '../../../src/protocol/schema/fields';
import { RpcFailure } from '../../../src/rpc/rpc-client';
import { LinkRig, withTopic } from './cluster-rig';

describe('internal requests that no broker of the cluster would send', () => {
  const apis = [fetchImageApi, ...Object.values(callApis), ...Object.values(accessCallApis)] as Api[];

  test('each is refused to another cluster, and by a broker that is not the controller', async () => {
    const { rig, one, two } = await LinkRig.ofThree();
    for (const api of apis) {
      const answers = await rig.finish(
        Promise.all([
          rig.clientOf(one).request(api, 0, { caller: { clusterId: 'other' } }, 1000),
          rig.clientOf(two).request(api, 0, { caller: { clusterId: one.link.clusterId } }, 1000),
        ]),
      );
      expect(answers).toMatchObject([
        { errorCode: ErrorCode.INCONSISTENT_CLUSTER_ID },
        { errorCode: ErrorCode.NOT_CONTROLLER },
      ]);
    }
  });

  test('whatever their values, each is answered and the controller stays in office', async () => {
    const { rig, members, one, two } = await withTopic();
    const { image } = one.link;
    const strings = [
      '',
      'a',
      'b',
      '..',
      'x/y',
      '1',
      'topic',
      'broker',
      'set',
      'delete',
      'append',
      'preferred',
      'unclean',
      'retention.ms',
      'User:a',
      'user',
      'ip',
      'request_percentage',
    ];
    const valuesOf = (field: Field): fc.Arbitrary<unknown> => {
      const present = presentValuesOf(field);
      return field.nullableSince === undefined ? present : fc.option(present);
    };
    const presentValuesOf = ({ type }: Field): fc.Arbitrary<unknown> => {
      if (type.kind === 'array') return fc.array(valuesOf(type.element), { maxLength: 3 });
      if (type.kind === 'struct')
        return fc.record(Object.fromEntries(Object.entries(type.fields).map(([name, each]) => [name, valuesOf(each)])));
      if (type.kind === 'string') return fc.constantFrom(...strings);
      if (type.kind === 'uuid') return fc.constantFrom(image.topics.get('a')!.id, 'AAAAAAAAAAAAAAAAAAAAAA');
      if (type.kind === 'boolean') return fc.boolean();
      if (type.kind === 'int8') return fc.constantFrom(-1, 0, 1, 2, 3, 3, 4);
      if (type.kind === 'float64') return fc.constantFrom(NaN, -1, 0, 0.5, 1, Infinity);
      if (type.kind === 'bytes') return fc.constantFrom(...[0, 32, 64].map((length) => Buffer.alloc(length)));
      return fc.constantFrom(
        -(2 ** 31),
        -1,
        0,
        0,
        1,
        2,
        2,
        3,
        2 ** 31 - 1,
        ...(type.kind === 'int64' ? members.map(({ link }) => link.brokerEpoch) : []),
      );
    };
    const client = rig.clientOf(one);
    const feedKey = (await readNode(await rig.store.openSession(), FEED_KEY)).value.key;
    // Deleting last leaves the others a topic to work on.
    for (const api of apis.toSorted(
      (left, right) => Number(left.name.endsWith('DeleteTopics')) - Number(right.name.endsWith('DeleteTopics')),
    )) {
      const requests = fc.sample(valuesOf({ type: { kind: 'struct', fields: api.request } }), {
        numRuns: 300,
        seed: 1,
      }) as object[];
      const caller = { clusterId: image.clusterId };
      const answers = await rig.finish(
        Promise.all(
          requests.map((request) => client.request(api, 0, { ...request, caller, feedKey, maxWaitMs: 0 }, 60_000)),
        ),
      );
      expect(answers.filter((answer) => answer instanceof RpcFailure)).toEqual([]);
    }
    const edits = [{ operation: 'set', name: 'log.retention.ms', value: '5' }] as const;
    await rig.finish(two.controller.alterConfigs({ type: 'broker', name: '2' }, { replacesAll: true, edits }, false));
    expect(members.map(({ link }) => [link.image.controllerEpoch, link.image.brokerConfigs.has('2')])).toEqual(
      Array(3).fill([image.controllerEpoch, true]),
    );
  });
});
