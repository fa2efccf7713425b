import { refusal } from '../../controller/controller-api';
import type { ImageSource } from '../../metadata/cluster-image';
import {
  ScramMechanismCode,
  type DescribeUserScramCredentialsRequest,
  type DescribeUserScramCredentialsResponseInput,
} from '../../protocol/apis/describe-user-scram-credentials';
import { ErrorCode } from '../../protocol/error-codes';
import { clusterRefusal } from '../access-refusals';
import type { Authorizer, Caller } from '../authorization/authorizer';
import { splitRepeated } from '../repeated-items';

const NAMED_TWICE = refusal(ErrorCode.DUPLICATE_RESOURCE, 'The request names this user more than once.');
const NO_SUCH_USER = refusal(ErrorCode.RESOURCE_NOT_FOUND, 'The user has no SCRAM credential.');

export function handleDescribeUserScramCredentials(
  { authorizer, cluster }: { authorizer: Authorizer; cluster: ImageSource },
  request: DescribeUserScramCredentialsRequest,
  caller: Caller,
): DescribeUserScramCredentialsResponseInput {
  const named = request.users?.map(({ name }) => name) ?? [];
  const refused = clusterRefusal(authorizer, caller, 'DESCRIBE');
  if (refused !== undefined) return { ...refused, results: named.map(() => refused) };
  const { scramCredentials } = cluster.image.access;
  const { single, repeated } = splitRepeated(named.length > 0 ? named : [...scramCredentials.keys()], (user) => user);
  const described = single.map((user) => {
    const credentialInfos = scramCredentials
      .get(user)
      ?.map(({ mechanism, iterations }) => ({ mechanism: ScramMechanismCode[mechanism], iterations }));
    return credentialInfos ? { user, credentialInfos } : { user, ...NO_SUCH_USER };
  });
  return { results: [...repeated.map((user) => ({ user, ...NAMED_TWICE })), ...described] };
}
