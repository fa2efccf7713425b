import { ZERO_UUID } from '../../../src/base/uuid';
import { ErrorCode, errorNameOf } from '../../../src/protocol/error-codes';
import type { Api, RequestInputOf, ResponseOf } from '../../../src/protocol/schema/api';
import { versionsOf } from '../all-apis';
import type { Scene } from './scene';

export const TOPIC = 'TOPIC_AUTHORIZATION_FAILED';
export const GROUP = 'GROUP_AUTHORIZATION_FAILED';
export const CLUSTER = 'CLUSTER_AUTHORIZATION_FAILED';
export const TRANSACTION = 'TRANSACTIONAL_ID_AUTHORIZATION_FAILED';
export const UNKNOWN = 'UNKNOWN_TOPIC_OR_PARTITION';

/** Each error of a reply with its place, like `orders/0: NOT_LEADER_OR_FOLLOWER`, and what the case `shows`. */
type Facts = readonly string[] | ((version: number) => readonly string[]);

/** A user's ACLs, as `allow` reads them or behind `DENY `, and what that user is told. */
export type Outcome = readonly [rights: readonly string[], facts: Facts];

export interface AclCase<A extends Api = Api> {
  readonly api: A;
  readonly name: string;
  readonly versions: readonly number[];
  request(scene: Scene, version: number): RequestInputOf<A> | Promise<RequestInputOf<A>>;
  shows?(reply: ResponseOf<A>, version: number): string[];
  readonly outcomes: readonly Outcome[];
}

type Details<A extends Api> = Omit<AclCase<A>, 'api' | 'name' | 'versions'> & { since?: number; until?: number };

export function aclCase<A extends Api>(api: A, name: string, { since, until, ...details }: Details<A>): AclCase {
  const versions = versionsOf({ minVersion: since ?? api.minVersion, maxVersion: until ?? api.maxVersion });
  return { api, name: `${api.name}: ${name}`, versions, ...details };
}

export function allBut(...rights: string[]): string[] {
  const everything = ['ALL TOPIC *', 'ALL GROUP *', 'ALL TRANSACTIONAL_ID *', 'ALL CLUSTER'];
  return [...everything, ...rights.map((right) => `DENY ${right}`)];
}

/** This one right is enough, and no other will do. */
export function needs(right: string, denied: Facts, allowed: Facts = []): Outcome[] {
  return [
    [[], denied],
    [allBut(right), denied],
    [[right], allowed],
  ];
}

/** The same error for partition 0 of each topic. */
export function each(topics: readonly string[], error: string): string[] {
  return topics.map((topic) => `${topic}/0: ${error}`);
}

const LABELS = ['name', 'topic', 'groupId', 'key', 'transactionalId', 'resourceName', 'user'];
const NUMBERINGS = ['partitionIndex', 'partitionId', 'partition', 'index'];

/** A topic that is given by its id is told by its name, so that all versions read alike. */
export function errorsIn(value: unknown, nameOfId: (id: string) => string, path: string[] = []): string[] {
  if (typeof value !== 'object' || value === null || Buffer.isBuffer(value)) return [];
  const struct = value as Record<string, unknown>;
  const { topicId = ZERO_UUID } = struct as { topicId?: string };
  const label =
    [...LABELS, ...NUMBERINGS].map((name) => struct[name]).find((each) => (each ?? '') !== '') ??
    (topicId === ZERO_UUID ? undefined : nameOfId(topicId));
  const here = label === undefined ? path : [...path, String(label).replace(/-\d+$/, '')];
  return Object.entries(struct).flatMap(([name, field]) => {
    if (!/errorCode$/i.test(name)) return errorsIn(field, nameOfId, here);
    const place = (name === 'topicConfigErrorCode' ? [...here, 'configs'] : here).join('/');
    return field === ErrorCode.NONE ? [] : `${place && `${place}: `}${errorNameOf(field as number)}`;
  });
}
