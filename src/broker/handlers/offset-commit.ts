import type { GroupCoordinator } from '../../coordinator/group-coordinator';
import type { ImageSource } from '../../metadata/cluster-image';
import type { OffsetCommitRequest, OffsetCommitResponseInput } from '../../protocol/apis/offset-commit';
import { ErrorCode } from '../../protocol/error-codes';
import type { RequestContext } from '../../rpc/request-context';
import { rightsOf, type AuthorizerPart } from '../authorization/rights';
import { commitKnownOffsets } from '../known-offsets';

const FIRST_VERSION_WITH_GROUP_NOT_FOUND = 9;
const FIRST_VERSION_WITH_MEMBER_EPOCHS = 9;
const FIRST_VERSION_WITH_TOPIC_IDS = 10;

export async function handleOffsetCommit(
  parts: AuthorizerPart & { groups: Pick<GroupCoordinator, 'commitOffsets'>; cluster: ImageSource },
  request: OffsetCommitRequest,
  context: RequestContext,
): Promise<OffsetCommitResponseInput> {
  const { apiVersion } = context;
  const rights = rightsOf(parts, context);
  const naming = apiVersion >= FIRST_VERSION_WITH_TOPIC_IDS ? 'by-id' : 'by-name';
  const committer = { ...request, predatesMemberEpochs: apiVersion < FIRST_VERSION_WITH_MEMBER_EPOCHS };
  const topics = await commitKnownOffsets(parts.cluster.image, rights, request.topics, naming, async (offsets) => {
    const result = await parts.groups.commitOffsets(committer, offsets);
    const isUnknown = result === ErrorCode.GROUP_ID_NOT_FOUND && apiVersion < FIRST_VERSION_WITH_GROUP_NOT_FOUND;
    return isUnknown ? ErrorCode.ILLEGAL_GENERATION : result;
  });
  return { topics };
}
