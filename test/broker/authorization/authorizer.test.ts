import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { AclAuthorizer } from '../../../src/broker/authorization/acl-authorizer';
import { MAX_LINES, MAX_LINES_PER_PRINCIPAL, WINDOW_MS } from '../../../src/broker/authorization/denial-log';
import type { AclBinding } from '../../../src/metadata/access-image';
import { AclOperation, AclPermission, PatternType, ResourceType } from '../../../src/protocol/acl-codes';
import { allow, deny } from '../../support/acls';
import { FakeClock } from '../../support/fake-clock';
import { recordingLogger } from '../../support/recording-logger';

const { READ, WRITE, DESCRIBE } = AclOperation;
const { TOPIC, GROUP } = ResourceType;
const ann = { principal: 'User:ann', clientHost: '10.0.0.1' };

function authorizerOf(acls: AclBinding[], { superUsers = [] as string[], allowEveryoneIfNoAclFound = false } = {}) {
  const cluster = { image: { access: { acls } } };
  const host = { clock: new FakeClock(), logger: recordingLogger() };
  const authorizer = new AclAuthorizer({ superUsers, allowEveryoneIfNoAclFound }, cluster, host);
  const mayRead = (topic: string, caller = ann) => authorizer.allows(caller, READ, TOPIC, topic);
  return { authorizer, cluster, mayRead, ...host };
}

describe('an ACL', () => {
  test('covers its own name, the names under its prefix, or as the literal * all names, of one type', () => {
    const names = ['order', 'orders', 'orders-eu', 'Orders', '*'];
    const readable = (acl: AclBinding) => names.filter((name) => authorizerOf([acl]).mayRead(name));
    expect(readable(allow('ann', 'READ TOPIC orders'))).toEqual(['orders']);
    expect(readable(allow('ann', 'READ TOPIC orders…'))).toEqual(['orders', 'orders-eu']);
    expect(readable(allow('ann', 'READ TOPIC *'))).toEqual(names);
    expect(readable(allow('ann', 'READ TOPIC *…'))).toEqual(['*']);
    expect(readable(allow('ann', 'READ GROUP *'))).toEqual([]);
  });

  test.each([
    ['ALL', Object.keys(AclOperation).slice(2)],
    ['READ', ['READ', 'DESCRIBE']],
    ['WRITE', ['WRITE', 'DESCRIBE']],
    ['DELETE', ['DELETE', 'DESCRIBE']],
    ['ALTER', ['ALTER', 'DESCRIBE']],
    ['CREATE', ['CREATE']],
    ['ALTER_CONFIGS', ['DESCRIBE_CONFIGS', 'ALTER_CONFIGS']],
  ])('for %s allows what that implies', (operation, expected) => {
    const { authorizer } = authorizerOf([allow('ann', `${operation} TOPIC t`)]);
    const allowed = Object.entries(AclOperation).filter(([, code]) => authorizer.allows(ann, code, TOPIC, 't'));
    expect(allowed.map(([name]) => name).filter((name) => name !== 'ANY' && name !== 'ALL')).toEqual(expected);
  });

  test('that denies outweighs a narrower one that allows, and implies nothing', () => {
    const { authorizer, mayRead } = authorizerOf([allow('ann', 'READ TOPIC t'), deny('*', 'READ TOPIC *')]);
    expect(mayRead('t')).toBe(false);
    expect(authorizer.allows(ann, DESCRIBE, TOPIC, 't')).toBe(true);
  });

  test.each([
    ['0:0:0:0:0:0:0:1', '::1', true],
    ['2001:0DB8::7', '2001:db8::7', true],
    ['fe80:0:0:0:0:0:0:0', 'fe80::%eth0', true],
    ['2001:db8::7', '2001:db8::70', false],
    ['10.0.0.1', '10.0.0.10', false],
  ])('for the host %s and a client at %s: %s', (host, clientHost, expected) => {
    const { mayRead } = authorizerOf([{ ...allow('ann', 'READ TOPIC t'), host }]);
    expect(mayRead('t', { ...ann, clientHost })).toBe(expected);
  });

  test('stops counting as soon as the image lacks it', () => {
    const { cluster, mayRead } = authorizerOf([allow('ann', 'READ TOPIC t')]);
    expect(mayRead('t')).toBe(true);
    cluster.image = { access: { acls: [] } };
    expect(mayRead('t')).toBe(false);
  });
});

test('nothing denies a super user', () => {
  const { authorizer, mayRead } = authorizerOf([deny('ann', 'ALL TOPIC *')], { superUsers: ['User:ann'] });
  expect([mayRead('t'), authorizer.allowsOnAny(ann, WRITE, TOPIC)]).toEqual([true, true]);
});

test("allow.everyone.if.no.acl.found opens only what nobody's ACL covers", () => {
  const acls = [allow('bob', 'WRITE TOPIC closed…'), allow('bob', 'READ GROUP *')];
  const { authorizer, mayRead } = authorizerOf(acls, { allowEveryoneIfNoAclFound: true });
  expect([mayRead('open'), mayRead('closed-1'), authorizer.allows(ann, READ, GROUP, 'g')]).toEqual([
    true,
    false,
    false,
  ]);
});

test('the index decides as a walk over all the ACLs does', () => {
  const names = ['a', 'b', 'aa', 'ab', 'ba', 'aab', 'aba', 'abb', 'abab'];
  const anyAcl = fc.record({
    resourceType: fc.constantFrom(TOPIC, TOPIC, GROUP),
    resourceName: fc.constantFrom(...names, '*'),
    patternType: fc.constantFrom(PatternType.LITERAL, PatternType.PREFIXED),
    principal: fc.constantFrom('User:ann', 'User:bob', 'User:*'),
    host: fc.constantFrom('*', '10.0.0.1', '10.0.0.2'),
    operation: fc.constantFrom(WRITE, READ, AclOperation.ALL),
    permissionType: fc.constantFrom(AclPermission.ALLOW, AclPermission.DENY),
  });
  const covers = ({ resourceType, resourceName, patternType }: AclBinding, name: string) =>
    resourceType === TOPIC &&
    (patternType === PatternType.PREFIXED ? name.startsWith(resourceName) : [name, '*'].includes(resourceName));
  const applies = ({ principal, host, operation }: AclBinding) =>
    principal !== 'User:bob' && host !== '10.0.0.2' && operation !== READ;
  const probes = ['z', '*z', ...names, ...names.map((name) => `${name}z`)];

  const agrees = (acls: AclBinding[], allowEveryoneIfNoAclFound: boolean) => {
    const { authorizer } = authorizerOf(acls, { allowEveryoneIfNoAclFound });
    const expected = probes.filter((name) => {
      const covering = acls.filter((acl) => covers(acl, name));
      const permissions = covering.filter(applies).map(({ permissionType }) => permissionType);
      if (covering.length === 0) return allowEveryoneIfNoAclFound;
      return permissions.length > 0 && !permissions.includes(AclPermission.DENY);
    });
    expect(probes.filter((name) => authorizer.allows(ann, WRITE, TOPIC, name))).toEqual(expected);
    expect(authorizer.allowsOnAny(ann, WRITE, TOPIC)).toBe(expected.length > 0);
  };
  fc.assert(fc.property(fc.array(anyAcl, { maxLength: 24, size: 'max' }), fc.boolean(), agrees), { numRuns: 500 });
});

describe('denials', () => {
  test('are all counted, and logged once a minute', async () => {
    const { authorizer, mayRead, logger, clock } = authorizerOf([]);
    for (let count = 0; count < 5; count++) mayRead('t');
    await clock.advance(WINDOW_MS);
    mayRead('t');
    const line = { principal: 'User:ann', host: '10.0.0.1', operation: 'READ', resourceType: 'TOPIC', resource: 't' };
    expect(logger.entries.map(({ fields }) => fields)).toEqual([line, { ...line, unloggedBefore: 4 }]);
    expect(authorizer.denialCount).toBe(6);
  });

  test("of one noisy client don't hide another's, and all together have a limit", () => {
    const { mayRead, logger } = authorizerOf([]);
    for (let index = 0; index < 1000; index++) mayRead(`${index}`.padEnd(30_000));
    expect(logger.entries).toHaveLength(MAX_LINES_PER_PRINCIPAL);
    for (let index = 0; index < 1000; index++) mayRead('t', { ...ann, principal: `User:${index}` });
    expect(logger.entries).toHaveLength(MAX_LINES);
    expect(JSON.stringify(logger.entries[0]).length).toBeLessThan(500);
  });

  test("don't include what is only left out of a list", () => {
    const { authorizer, logger } = authorizerOf([]);
    expect(authorizer.operationsOn(ann, TOPIC, 't')).toBe(0);
    expect([authorizer.denialCount, logger.entries]).toEqual([0, []]);
  });
});
