import { credentialKey, type ScramCredential } from '../../metadata/access-image';
import { LOGIN_NEEDED } from '../../metadata/access-layout';
import { ScramMechanismCode } from '../../protocol/apis/describe-user-scram-credentials';
import { ErrorCode } from '../../protocol/error-codes';
import { MAX_SCRAM_ITERATIONS, MIN_SCRAM_ITERATIONS, SCRAM_KEY_BYTES } from '../../protocol/scram-limits';
import { refusal, type CredentialChange, type Refusal } from '../controller-api';
import { nameLengthProblem, type AccessEdits } from './access-edits';

export const MAX_SALT_BYTES = 1024;

type Mechanism = ScramCredential['mechanism'];

const NAMED_TWICE = refusal(
  ErrorCode.DUPLICATE_RESOURCE,
  'The request changes this user more than once. Send one request for each change.',
);
const NO_SUCH_MECHANISM = refusal(
  ErrorCode.UNSUPPORTED_SASL_MECHANISM,
  'The mechanism must be SCRAM-SHA-256 or SCRAM-SHA-512.',
);

export function mechanismOf(code: number): Mechanism | undefined {
  return (Object.keys(ScramMechanismCode) as Mechanism[]).find((name) => ScramMechanismCode[name] === code);
}

function credentialProblem({ mechanism, iterations, salt, storedKey, serverKey }: ScramCredential): string | undefined {
  if (iterations < MIN_SCRAM_ITERATIONS || iterations > MAX_SCRAM_ITERATIONS) {
    return `The iterations must be from ${MIN_SCRAM_ITERATIONS} to ${MAX_SCRAM_ITERATIONS}, not ${iterations}.`;
  }
  if (salt.length === 0 || salt.length > MAX_SALT_BYTES) return `A salt takes from 1 to ${MAX_SALT_BYTES} bytes.`;
  if (storedKey.length !== SCRAM_KEY_BYTES[mechanism] || serverKey.length !== SCRAM_KEY_BYTES[mechanism]) {
    return 'The credential has no salted password.';
  }
  return undefined;
}

function alterCredential(edits: AccessEdits, change: CredentialChange, isStorePublic: boolean): Refusal | undefined {
  const { user } = change;
  const badName = user === '' ? "A user's name can't be empty." : nameLengthProblem("A user's name", user);
  if (badName !== undefined) return refusal(ErrorCode.UNACCEPTABLE_CREDENTIAL, badName);
  const mechanism = mechanismOf(change.mechanism);
  if (mechanism === undefined) return NO_SUCH_MECHANISM;
  if (change.credential === null) {
    const key = credentialKey(user, mechanism);
    if (!edits.get(key)) return refusal(ErrorCode.RESOURCE_NOT_FOUND, `The user has no ${mechanism} credential.`);
    edits.remove(key);
    return undefined;
  }
  const credential = { mechanism, ...change.credential };
  const problem = credentialProblem(credential);
  if (problem !== undefined) return refusal(ErrorCode.UNACCEPTABLE_CREDENTIAL, problem);
  if (isStorePublic) return refusal(ErrorCode.POLICY_VIOLATION, LOGIN_NEEDED);
  return edits.put({ kind: 'scram', user, credential });
}

/** As in Kafka, a user that is named twice is left alone, even if the mechanisms differ. */
export function alterCredentials(
  edits: AccessEdits,
  changes: readonly CredentialChange[],
  isStorePublic: boolean,
): (Refusal | undefined)[] {
  const counts = new Map<string, number>();
  for (const { user } of changes) counts.set(user, (counts.get(user) ?? 0) + 1);
  return changes.map((change) =>
    counts.get(change.user) === 1 ? alterCredential(edits, change, isStorePublic) : NAMED_TWICE,
  );
}
