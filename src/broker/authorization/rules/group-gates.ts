import { consumerGroupHeartbeatApi } from '../../../protocol/apis/consumer-group-heartbeat';
import { heartbeatApi } from '../../../protocol/apis/heartbeat';
import { joinGroupApi } from '../../../protocol/apis/join-group';
import { leaveGroupApi } from '../../../protocol/apis/leave-group';
import { offsetCommitApi } from '../../../protocol/apis/offset-commit';
import { offsetDeleteApi } from '../../../protocol/apis/offset-delete';
import { syncGroupApi } from '../../../protocol/apis/sync-group';
import { ErrorCode } from '../../../protocol/error-codes';
import { noProtocolIn } from '../../handlers/join-group';
import { refuseEveryOffset } from '../../known-offsets';
import { groupDenial, topicDenial } from '../denials';
import type { Rights } from '../rights';
import { gate, type Gate } from './gate';

const DENIED = { errorCode: ErrorCode.GROUP_AUTHORIZATION_FAILED };

function unlessMember(rights: Rights, { groupId }: { groupId: string }): typeof DENIED | undefined {
  return rights.onGroup('READ', groupId) ? undefined : DENIED;
}

export const GROUP_GATES: readonly Gate[] = [
  gate(joinGroupApi, (rights, { groupId }, version) =>
    rights.onGroup('READ', groupId) ? undefined : { ...DENIED, protocolName: noProtocolIn(version) },
  ),
  gate(syncGroupApi, unlessMember),
  gate(heartbeatApi, unlessMember),
  gate(leaveGroupApi, unlessMember),
  gate(consumerGroupHeartbeatApi, (rights, { groupId, subscribedTopicNames }) => {
    if (!rights.onGroup('READ', groupId)) return groupDenial('READ');
    const seesAll = (subscribedTopicNames ?? []).every((name) => rights.onTopic('DESCRIBE', name));
    return seesAll ? undefined : topicDenial('DESCRIBE');
  }),
  gate(offsetCommitApi, (rights, { groupId, topics }) =>
    rights.onGroup('READ', groupId) ? undefined : refuseEveryOffset(topics, DENIED.errorCode),
  ),
  gate(offsetDeleteApi, (rights, { groupId }) => (rights.onGroup('DELETE', groupId) ? undefined : DENIED)),
];
