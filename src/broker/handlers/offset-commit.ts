import type { GroupCoordinator } from '../../coordinator/group-coordinator';
import type { ImageSource } from '../../metadata/cluster-image';
import type { OffsetCommitRequest, OffsetCommitResponseInput } from '../../protocol/apis/offset-commit';
import { ErrorCode } from '../../protocol/error-codes';
import type { RequestContext } from '../../rpc/request-context';
import { commitKnownOffsets } from '../known-offsets';

const FIRST_VERSION_WITH_GROUP_NOT_FOUND = 9;
const FIRST_VERSION_WITH_MEMBER_EPOCHS = 9;
const FIRST_VERSION_WITH_TOPIC_IDS = 10;

export async function handleOffsetCommit(
  parts: { groups: Pick<GroupCoordinator, 'commitOffsets'>; cluster: ImageSource },
  request: OffsetCommitRequest,
  { apiVersion }: RequestContext,
): Promise<OffsetCommitResponseInput> {
  const naming = apiVersion >= FIRST_VERSION_WITH_TOPIC_IDS ? 'by-id' : 'by-name';
  const committer = { ...request, predatesMemberEpochs: apiVersion < FIRST_VERSION_WITH_MEMBER_EPOCHS };
  const topics = await commitKnownOffsets(parts.cluster.image, request.topics, naming, async (offsets) => {
    const result = await parts.groups.commitOffsets(committer, offsets);
    const isUnknown = result === ErrorCode.GROUP_ID_NOT_FOUND && apiVersion < FIRST_VERSION_WITH_GROUP_NOT_FOUND;
    return isUnknown ? ErrorCode.ILLEGAL_GENERATION : result;
  });
  return { topics };
}
