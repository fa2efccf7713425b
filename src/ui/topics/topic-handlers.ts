import type { TopicCalls } from '../api/topics';
import type { LagWatch } from '../groups/lag-watch';
import type { ClusterWatch } from '../overview/cluster-watch';
import { query, type Cluster, type Handlers } from '../server/handler';
import { listPage } from '../server/list-page';
import { listAsk } from '../server/schemas';

export function topicHandlers({ admin }: Cluster, _watch: ClusterWatch, _lag: LagWatch): Handlers<TopicCalls> {
  return {
    listTopics: query(listAsk(['name']), async (ask, signal) =>
      listPage(await admin.listTopics({ signal }), ask, ({ topic }) => topic),
    ),
  };
}
