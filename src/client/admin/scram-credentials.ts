import { groupBy } from '../../base/group-by';
import { required } from '../../base/assert';
import { alterUserScramCredentialsApi } from '../../protocol/apis/alter-user-scram-credentials';
import {
  describeUserScramCredentialsApi,
  ScramMechanismCode,
} from '../../protocol/apis/describe-user-scram-credentials';
import { ErrorCode } from '../../protocol/error-codes';
import { MAX_SCRAM_ITERATIONS, MIN_SCRAM_ITERATIONS } from '../../protocol/scram-limits';
import { saltPassword } from '../../rpc/sasl/scram-keys';
import type { Outcome } from '../api/admin';
import type { NewScramCredential, ScramCredentialId, ScramMechanism, ScramUser } from '../api/admin-access';
import { checkChoice, checkNames, checkWhole } from '../arguments';
import type { BrokerLink } from '../cluster/broker-link';
import { checkId, checkIds, checkItems } from './admin-arguments';
import type { Call } from './call';
import { askOne, runErrand, unlessRepeated, type Refusal, type Reply } from './errand';
import { untilSpread } from './every-broker';
import { valuesOf } from './outcomes';
import { toAnyBroker, toController } from './routes';

const SALT_BYTES = 24;
const MECHANISMS = Object.keys(ScramMechanismCode) as ScramMechanism[];

/** Without `salted`, it is a deletion. */
interface Change extends ScramCredentialId {
  readonly salted?: { readonly iterations: number; readonly salt: Buffer; readonly saltedPassword: Buffer };
}

const nameOf = ({ user, mechanism }: ScramCredentialId): string => `${mechanism} of user ${user}`;

export async function describeScramCredentials(call: Call, given: readonly string[] | undefined): Promise<ScramUser[]> {
  const doing = 'describe the SCRAM credentials';
  if (given === undefined) {
    const users = await askOne(call, { doing, route: toAnyBroker }, async (link) => {
      const { results, ...reply } = await usersAt(link, null);
      const refusal = [reply, ...results].find(({ errorCode }) => errorCode !== ErrorCode.NONE) ?? reply;
      return { ...refusal, value: results.map(({ value }) => value) };
    });
    return users.sort((left, right) => (left.user < right.user ? -1 : 1));
  }
  const outcomes = await runErrand<string, ScramUser>(call, checkIds(call.name, 'users', given), {
    doing: `${doing} of`,
    nameOf: String,
    route: toAnyBroker,
    async ask(link, asked) {
      const { results, ...reply } = await usersAt(link, asked);
      return reply.errorCode === ErrorCode.NONE ? results : asked.map((name) => ({ ...reply, name }));
    },
  });
  return valuesOf(outcomes);
}

export async function setScramCredentials(
  call: Call,
  given: readonly NewScramCredential[],
): Promise<ScramCredentialId[]> {
  const check = (each: NewScramCredential): NewScramCredential & { readonly iterations: number } => {
    const id = checkCredentialId(call.name, each, ['password', 'iterations']);
    const { password, iterations = MIN_SCRAM_ITERATIONS } = each;
    return {
      ...id,
      password: checkId(call.name, 'password', password),
      iterations: checkWhole(call.name, 'iterations', iterations, MIN_SCRAM_ITERATIONS, MAX_SCRAM_ITERATIONS),
    };
  };
  const { host, waits } = call.cluster;
  const changes: Change[] = [];
  // One at a time, so that thousands neither fill the thread pool nor outlast the call.
  for (const { password, iterations, ...id } of checkItems(call.name, 'credentials', given, check, nameOf)) {
    const salt = host.crypto.secretBytes(SALT_BYTES);
    const saltedPassword = await waits.within('salt the passwords', call.wait, () =>
      saltPassword(host.crypto, id.mechanism, password, salt, iterations),
    );
    changes.push({ ...id, salted: { iterations, salt, saltedPassword } });
  }
  return alter(call, 'set the credential', changes);
}

export async function deleteScramCredentials(
  call: Call,
  given: readonly ScramCredentialId[],
): Promise<ScramCredentialId[]> {
  const ids = checkItems(call.name, 'credentials', given, (each) => checkCredentialId(call.name, each), nameOf);
  return alter(call, 'delete the credential', ids);
}

/** Kafka refuses a request that names a user twice, so each mechanism has its own. */
async function alter(call: Call, doing: string, changes: readonly Change[]): Promise<ScramCredentialId[]> {
  const outcomeOf = new Map<Change, Outcome<ScramCredentialId> | undefined>();
  for (const [mechanism, share] of groupBy(changes, (each) => each.mechanism)) {
    const outcomes = await runErrand<Change, ScramCredentialId>(call, share, {
      doing,
      nameOf,
      route: toController,
      async ask(link, asked, isInDoubt) {
        const code = ScramMechanismCode[mechanism];
        const { results } = await link.request(alterUserScramCredentialsApi, {
          deletions: asked.flatMap(({ user, salted }) => (salted ? [] : { name: user, mechanism: code })),
          upsertions: asked.flatMap(({ user, salted }) => (salted ? { name: user, mechanism: code, ...salted } : [])),
        });
        return results.map(({ user, errorCode, errorMessage }) => {
          const name = nameOf({ user, mechanism });
          const finalCode = unlessRepeated(errorCode, ErrorCode.RESOURCE_NOT_FOUND, isInDoubt(name));
          return { name, errorCode: finalCode, errorMessage, value: { user, mechanism } };
        });
      },
    });
    for (const [index, change] of share.entries()) outcomeOf.set(change, outcomes[index]);
  }
  const made = changes.filter((change) => outcomeOf.get(change)?.ok);
  if (made.length > 0) await untilSpread(call, (link) => areShownAt(link, made));
  return valuesOf(changes.map((change) => required(outcomeOf.get(change), 'an outcome')));
}

/** A broker shows only the iterations, so a new password with the old count passes at once. */
async function areShownAt(link: BrokerLink, changes: readonly Change[]): Promise<boolean> {
  const { errorCode, results } = await usersAt(link, [...new Set(changes.map(({ user }) => user))]);
  // A caller that may not look has nothing to wait for.
  if (errorCode !== ErrorCode.NONE) return true;
  const shown = new Map(results.map(({ name, value }) => [name, value.credentials]));
  return changes.every(
    ({ user, mechanism, salted }) =>
      shown.get(user)?.find((each) => each.mechanism === mechanism)?.iterations === salted?.iterations,
  );
}

/** Null asks for every user. */
async function usersAt(
  link: BrokerLink,
  names: readonly string[] | null,
): Promise<Refusal & { results: (Reply<ScramUser> & { value: ScramUser })[] }> {
  const reply = await link.request(describeUserScramCredentialsApi, {
    users: names?.map((name) => ({ name })) ?? null,
  });
  const results = reply.results.map(({ user, credentialInfos, ...refusal }) => {
    const credentials = credentialInfos
      .sort((left, right) => left.mechanism - right.mechanism)
      .map(({ mechanism, iterations }) => ({
        mechanism: MECHANISMS.find((each) => ScramMechanismCode[each] === mechanism) ?? ('unknown' as const),
        iterations,
      }));
    return { ...refusal, name: user, value: { user, credentials } };
  });
  return { ...reply, results };
}

function checkCredentialId(caller: string, given: ScramCredentialId, otherNames: string[] = []): ScramCredentialId {
  checkNames(caller, given, ['user', 'mechanism', ...otherNames]);
  return {
    user: checkId(caller, 'user', given.user),
    mechanism: checkChoice(caller, 'mechanism', given.mechanism, MECHANISMS),
  };
}
