import { itemLimitRefusal } from '../../controller/access/access-edits';
import { mechanismOf } from '../../controller/access/credential-changes';
import type { ControllerApi, CredentialChange } from '../../controller/controller-api';
import type { Crypto } from '../../ports/crypto';
import type {
  AlterUserScramCredentialsRequest,
  AlterUserScramCredentialsResponseInput,
} from '../../protocol/apis/alter-user-scram-credentials';
import { scramKeys } from '../../rpc/sasl/scram-keys';
import { clusterRefusal } from '../access-refusals';
import type { Authorizer, Caller } from '../authorization/authorizer';

interface Parts {
  readonly authorizer: Authorizer;
  readonly controller: Pick<ControllerApi, 'alterCredentials'>;
  readonly crypto: Crypto;
}

type Upsertion = AlterUserScramCredentialsRequest['upsertions'][number];

const NO_KEYS = { storedKey: Buffer.alloc(0), serverKey: Buffer.alloc(0) };

/** One whose keys can't be derived goes without, for the controller to refuse. */
function changeOf(crypto: Crypto, { name, mechanism, iterations, salt, saltedPassword }: Upsertion): CredentialChange {
  const known = mechanismOf(mechanism);
  const { storedKey, serverKey } =
    known && saltedPassword.length > 0 ? scramKeys(crypto, known, saltedPassword) : NO_KEYS;
  return { user: name, mechanism, credential: { iterations, salt, storedKey, serverKey } };
}

export async function handleAlterUserScramCredentials(
  { authorizer, controller, crypto }: Parts,
  { deletions, upsertions }: AlterUserScramCredentialsRequest,
  caller: Caller,
): Promise<AlterUserScramCredentialsResponseInput> {
  const users = [...deletions, ...upsertions].map(({ name }) => name);
  const refused = clusterRefusal(authorizer, caller, 'ALTER') ?? itemLimitRefusal(users.length);
  if (refused !== undefined) return { results: [...new Set(users)].map((user) => ({ user, ...refused })) };
  const outcomes = await controller.alterCredentials([
    ...deletions.map(({ name, mechanism }) => ({ user: name, mechanism, credential: null })),
    ...upsertions.map((upsertion) => changeOf(crypto, upsertion)),
  ]);
  const byUser = new Map(users.map((user, index) => [user, outcomes[index]]));
  return { results: [...byUser].map(([user, outcome]) => ({ user, errorMessage: null, ...outcome })) };
}
