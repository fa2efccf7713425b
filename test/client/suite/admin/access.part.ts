import { pbkdf2Sync } from 'node:crypto';
import type { AclOperation, NewAcl } from '../../../../src/entry/client';
import { alterUserScramCredentialsApi } from '../../../../src/protocol/apis/alter-user-scram-credentials';
import { createAclsApi } from '../../../../src/protocol/apis/create-acls';
import { uniqueName, type StagedTest } from '../stage';
import { codesOf, loseNextReply, newTopic } from './admin-steps';

const [SHA_256, SHA_512] = ['SCRAM-SHA-256', 'SCRAM-SHA-512'] as const;

const onTopic = (resourceName: string, operation: AclOperation, principal = 'User:ANONYMOUS'): NewAcl => ({
  resourceType: 'topic',
  resourceName,
  principal,
  operation,
});

export function part(test: StagedTest) {
  test('ACLs are created, found by each field, and deleted by filter', async ({ stage, expect }) => {
    const admin = stage.client.admin();
    const [name, principal] = [uniqueName('guarded'), `User:${uniqueName('user')}`];
    const created = await admin.createAcls([
      { ...onTopic(name, 'describe-configs', principal), resourceType: 'group' },
      { ...onTopic(name, 'write', principal), patternType: 'prefixed', host: '192.0.2.7', permission: 'deny' },
      onTopic(`${name}-eu`, 'read', principal),
      { ...onTopic(name, 'all', principal), resourceType: 'transactional-id' },
    ]);
    const [group, prefixed, literal, id] = created;
    const defaults = { patternType: 'literal', host: '*', permission: 'allow' };
    expect(literal).toEqual({ ...onTopic(`${name}-eu`, 'read', principal), ...defaults });
    expect(await admin.createAcls([literal])).toEqual([literal]);

    expect(await admin.describeAcls({ principal })).toEqual(created);
    expect(await admin.describeAcls()).toEqual(expect.arrayContaining(created));
    expect(await admin.describeAcls({ resourceName: name, patternType: 'literal' })).toEqual([group, id]);
    expect(await admin.describeAcls({ resourceName: `${name}-eu`, patternType: 'match' })).toEqual([prefixed, literal]);
    for (const filter of [{ host: '192.0.2.7' }, { permission: 'deny' }, { operation: 'write' }] as const) {
      expect(await admin.describeAcls({ principal, ...filter })).toEqual([prefixed]);
    }

    const filters = [{ principal, resourceType: 'topic' }, id, { principal, operation: 'alter' }] as const;
    expect(await admin.deleteAcls(filters)).toEqual([
      { filter: filters[0], acls: [prefixed, literal] },
      { filter: id, acls: [id] },
      { filter: filters[2], acls: [] },
    ]);
    expect(await admin.describeAcls({ principal })).toEqual([group]);
  });

  test('an ACL holds once it is created, and a refusal names the one that is missing', async ({ stage, expect }) => {
    const admin = stage.client.admin();
    const [topic, open] = [await newTopic(admin), await newTopic(admin)];
    const acls = await admin.createAcls([onTopic(topic, 'read')]);
    const deletions = [topic, open].map((each) => ({ topic: each, partition: 0, beforeOffset: 0 }));
    expect(await codesOf(admin.deleteRecords(deletions))).toEqual(['TOPIC_AUTHORIZATION_FAILED', 'ok']);
    await expect(admin.createPartitions([{ topic, partitionCount: 2 }])).rejects.toThrow(
      `Couldn't add partitions to ${topic}: TOPIC_AUTHORIZATION_FAILED. The ACLs must allow this user Alter on the topic.`,
    );
    await admin.deleteAcls(acls);
    expect(await codesOf(admin.deleteRecords(deletions))).toEqual(['ok', 'ok']);
  });

  test('quotas are set, found and deleted for each kind of entity', async ({ stage, expect }) => {
    const admin = stage.client.admin();
    const [user, clientId, ip] = [uniqueName('user'), uniqueName('client'), '192.0.2.8'];
    const set = { producer_byte_rate: 2 ** 40, request_percentage: 12.5 };
    const entities = [{ user }, { user, clientId }, { user, clientId: null }, { user: null, clientId }, { clientId }];
    const changes = entities.map((entity) => ({ entity, set }));
    const entitiesOf = async (...query: Parameters<typeof admin.describeClientQuotas>) =>
      (await admin.describeClientQuotas(...query)).map(({ entity }) => entity);

    await admin.alterClientQuotas(changes, { validateOnly: true });
    expect(await entitiesOf({ user })).toEqual([]);
    expect(await admin.alterClientQuotas(changes)).toEqual(entities);
    expect(await entitiesOf({ user })).toEqual(entities.slice(0, 3));
    expect(await admin.describeClientQuotas({ user }, { strict: true })).toEqual([{ entity: { user }, quotas: set }]);
    expect(await entitiesOf({ user: null, clientId })).toEqual([entities[3]]);
    expect(await entitiesOf({ user: true, clientId })).toEqual([entities[3], entities[1]]);
    expect(await entitiesOf()).toEqual(expect.arrayContaining(entities));

    const mixed = admin.alterClientQuotas([
      { entity: { user }, set: { consumer_byte_rate: 5 }, delete: Object.keys(set) },
      { entity: { clientId }, set: { connection_creation_rate: 5 } },
      { entity: { ip }, set: { connection_creation_rate: 5 } },
    ]);
    expect(await codesOf(mixed)).toEqual(['ok', 'INVALID_REQUEST', 'ok']);
    expect((await admin.describeClientQuotas({ user }))[0].quotas).toEqual({ consumer_byte_rate: 5 });
    expect(await entitiesOf({ ip })).toEqual([{ ip }]);
    await admin.alterClientQuotas([{ entity: { ip }, delete: ['connection_creation_rate'] }]);
    expect(await entitiesOf({ ip })).toEqual([]);
  });

  test('a user gets both SCRAM mechanisms at once, and only salted passwords travel', async ({ stage, expect }) => {
    const { proxy, client } = await stage.proxied();
    const admin = client.admin();
    const [user, nobody, password] = [uniqueName('user'), uniqueName('user'), 'pässword'];
    const ids = [SHA_512, SHA_256].map((mechanism) => ({ user, mechanism }));
    const given = [
      { ...ids[0], password },
      { ...ids[1], password, iterations: 5000 },
    ];
    expect(await admin.setScramCredentials(given)).toEqual(ids);
    const [long, short] = proxy.seen(alterUserScramCredentialsApi).flatMap(({ request }) => request.upsertions);
    expect(long.saltedPassword).toEqual(pbkdf2Sync(password, long.salt, 4096, 64, 'sha512'));
    expect(short.saltedPassword).toEqual(pbkdf2Sync(password, short.salt, 5000, 32, 'sha256'));
    expect(short.salt).not.toEqual(long.salt);

    const credentials = [
      { mechanism: SHA_256, iterations: 5000 },
      { mechanism: SHA_512, iterations: 4096 },
    ];
    expect(await admin.describeScramCredentials()).toContainEqual({ user, credentials });
    expect(await codesOf(admin.describeScramCredentials({ users: [nobody, user] }))).toEqual([
      'RESOURCE_NOT_FOUND',
      'ok',
    ]);
    const deletions = admin.deleteScramCredentials([{ user: nobody, mechanism: SHA_256 }, ids[0]]);
    expect(await codesOf(deletions)).toEqual(['RESOURCE_NOT_FOUND', 'ok']);
    expect(await admin.describeScramCredentials({ users: [user] })).toEqual([{ user, credentials: [credentials[0]] }]);
  });

  test('a lost reply fails neither a new ACL nor the deletion of a credential', async ({ stage, expect }) => {
    const { proxy, client } = await stage.proxied();
    const admin = client.admin();
    const id = { user: uniqueName('user'), mechanism: SHA_256 };
    await admin.setScramCredentials([{ ...id, password: 'hush' }]);
    loseNextReply(proxy, createAclsApi);
    loseNextReply(proxy, alterUserScramCredentialsApi);
    const [acl] = await admin.createAcls([onTopic(uniqueName('topic'), 'read')]);
    expect(await admin.describeAcls(acl)).toEqual([acl]);
    expect(await admin.deleteScramCredentials([id])).toEqual([id]);
    expect([proxy.seen(createAclsApi).length, proxy.seen(alterUserScramCredentialsApi).length]).toEqual([2, 3]);
  });
}
