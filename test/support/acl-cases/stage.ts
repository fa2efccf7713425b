import { expect, vi } from 'vitest';
import { describeAclsApi } from '../../../src/protocol/apis/describe-acls';
import { wireFilter } from '../access-changes';
import { allow, createAcls, deny, logIn, plainLogins, STANDARD_AUTHORIZER } from '../acls';
import { WireClient } from '../wire-client';
import { errorsIn, type AclCase } from './acl-case';
import { clusterCases } from './cluster-cases';
import { groupCases } from './group-cases';
import { recordCases } from './record-cases';
import { Scene, SCENE_SETTINGS } from './scene';
import { topicCases } from './topic-cases';
import { transactionCases } from './transaction-cases';

export const aclCases = [...recordCases, ...groupCases, ...transactionCases, ...topicCases, ...clusterCases];

/** Plays cases on one broker, of either kind. Each set of rights has a user of its own, so no ACL has to change. */
export class AclStage {
  private readonly userByRights = new Map<string, string>();
  private readonly connections = new Map<string, WireClient>();
  private scene!: Scene;

  constructor(cases: readonly AclCase[]) {
    const rightSets = new Set(cases.flatMap(({ outcomes }) => outcomes.map(([rights]) => rights.join())));
    for (const rights of rightSets) this.userByRights.set(rights, `user${this.userByRights.size}`);
  }

  /** For a broker with a PLAINTEXT listener, where everyone is a super user, and a SASL_PLAINTEXT one. */
  get settings() {
    return {
      ...SCENE_SETTINGS,
      ...plainLogins([...this.userByRights.values()]),
      'authorizer.class.name': STANDARD_AUTHORIZER,
      'super.users': 'User:ANONYMOUS',
    };
  }

  async open(plainPort: number, saslPort: number) {
    const superUser = await WireClient.connect(plainPort);
    this.connections.set('', superUser);
    this.scene = new Scene(superUser);
    await this.scene.build();
    const acls = [...this.userByRights].flatMap(([rights, user]) =>
      (rights === '' ? [] : rights.split(',')).map((right) =>
        right.startsWith('DENY ') ? deny(user, right.slice('DENY '.length)) : allow(user, right),
      ),
    );
    await createAcls(superUser, acls);
    // Kafka's controller answers before its broker has them.
    const hasAll = async () => {
      const { resources } = await superUser.send(describeAclsApi, 3, wireFilter());
      return resources.flatMap((resource) => resource.acls).length === acls.length;
    };
    await vi.waitUntil(hasAll, { timeout: 30_000 });
    for (const user of this.userByRights.values()) this.connections.set(user, await logIn(saslPort, user));
  }

  /** For rights that some case has. */
  userWith(rights: readonly string[]): WireClient {
    return this.connections.get(this.userByRights.get(rights.join())!)!;
  }

  async check({ api, versions, request, shows, outcomes }: AclCase) {
    const seen: Record<string, string> = {};
    const expected: Record<string, string> = {};
    for (const version of versions) {
      for (const [rights, facts] of outcomes) {
        const reply = await this.userWith(rights).send(api, version, await request(this.scene, version));
        const step = `version ${version}, with [${rights.join(', ')}]`;
        seen[step] = [...errorsIn(reply, this.scene.nameOfId), ...(shows?.(reply, version) ?? [])].sort().join(', ');
        expected[step] = (typeof facts === 'function' ? facts(version) : facts).toSorted().join(', ');
      }
    }
    expect(expected).not.toEqual({});
    expect(seen).toEqual(expected);
  }

  async close() {
    await Promise.all([...this.connections.values()].map((connection) => connection.close()));
  }
}
