import type { GroupCalls } from '../api/groups';
import { query, type Cluster, type Handlers } from '../server/handler';
import { listPage } from '../server/list-page';
import { listAsk } from '../server/schemas';
import type { LagWatch } from './lag-watch';

export function groupHandlers({ admin }: Cluster, _lag: LagWatch): Handlers<GroupCalls> {
  return {
    listGroups: query(listAsk(['name']), async (ask, signal) =>
      listPage(await admin.listGroups({ signal }), ask, ({ groupId }) => groupId),
    ),
  };
}
