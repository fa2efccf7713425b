import type { Uuid } from '../base/uuid';
import type { ControllerApi } from '../controller/controller-api';
import type { GroupCoordinator } from '../coordinator/group-coordinator';
import type { TransactionCoordinator } from '../coordinator/transaction/transaction-coordinator';
import type { ClusterImage, ImageSource } from '../metadata/cluster-image';
import { OFFSETS_TOPIC, TRANSACTIONS_TOPIC } from '../protocol/internal-topics';
import type { Host } from '../ports/host';
import { Fetchers } from '../replication/following/fetchers';
import { IsrKeeper } from '../replication/isr-keeper';
import { Leader } from '../replication/leader';
import { LocalReplicas, type Leaders } from '../replication/local-replicas';
import { auditLogs } from '../replication/log-audit';
import { LogOpener } from '../replication/log-opener';
import { LogRemoval } from '../replication/log-removal';
import type { Roles } from '../replication/replica';
import { ReplicaReports } from '../replication/replica-reports';
import { RoleQueue } from '../replication/role-queue';
import { Throttle } from '../replication/throttle';
import { TopicTraffic } from '../replication/topic-traffic';
import type { Log } from '../storage/log';
import type { LogStore } from '../storage/log-store';
import { LeaderLog } from './leader-log';
import type { LiveSettings } from './settings/live-settings';

interface ReplicationParts {
  readonly settings: LiveSettings;
  readonly cluster: ImageSource & { readonly brokerEpoch: number };
  readonly controller: Pick<ControllerApi, 'alterIsrs' | 'reportReplicas' | 'confirmDeletion'>;
  readonly logs: LogStore;
  readonly groups: Pick<GroupCoordinator, 'lead' | 'resign' | 'imageChanged' | 'close'>;
  readonly transactions: Pick<TransactionCoordinator, 'lead' | 'resign' | 'imageChanged' | 'close'>;
}

export interface Replication {
  readonly leaders: Leaders;
  readonly traffic: TopicTraffic;
  /** For each image from the first that shows this process's registration, once `cluster.image` is that image. */
  follow(image: ClusterImage, previous: ClusterImage): void;
  logWentOffline(log: Log): void;
  /** Ends every role, the coordinators' too. Later images are ignored, and a second call does no harm. */
  close(): void;
}

type ReplicationHost = Pick<Host, 'clock' | 'network' | 'logger'>;

/** Puts together all that leads, follows and removes this broker's logs. */
export function assembleReplicas(parts: ReplicationParts, host: ReplicationHost): Replication {
  const { settings, cluster, controller, logs, groups, transactions } = parts;
  const { clock, network, logger } = host;
  const { brokerId } = settings.broker;
  const brokerEpoch = (): number => cluster.brokerEpoch;
  const keeper = new IsrKeeper({
    brokerId,
    brokerEpoch,
    cluster,
    control: controller,
    lagTimeMaxMs: settings.broker.replicaLagTimeMaxMs,
    leaderThrottle: new Throttle(() => settings.broker.leaderReplicationThrottledRate, clock),
    clock,
    logger,
  });
  const fetchers = new Fetchers(
    { brokerId, brokerEpoch, settings: settings.broker, clock, network, logger },
    new Throttle(() => settings.broker.followerReplicationThrottledRate, clock),
  );
  const confirm = async (topicId: Uuid): Promise<boolean> =>
    (await controller.confirmDeletion(brokerId, topicId)) === undefined;
  const removal = new LogRemoval({ brokerId, logs, clock, logger, confirm });
  const reports = new ReplicaReports(
    (batch) => controller.reportReplicas({ id: brokerId, epoch: brokerEpoch() }, batch),
    clock,
  );
  const { millraceMetricsListener, millraceMetricsMaxTopics } = settings.broker;
  const traffic = new TopicTraffic(millraceMetricsListener === null ? 0 : millraceMetricsMaxTopics);
  const replicas = new LocalReplicas({
    brokerId,
    brokerEpoch,
    logs,
    removal,
    reports,
    roles: rolesOf(parts, keeper, fetchers, traffic, host),
    queue: new RoleQueue(clock),
    opener: new LogOpener(logs, host),
    policyOf: (topic) => settings.topicPolicy(topic),
  });

  let stage: 'starting' | 'running' | 'closed' = 'starting';
  return {
    leaders: replicas,
    traffic,
    follow(image, previous) {
      if (stage === 'closed') return;
      if (stage === 'starting') auditLogs(logs, image, brokerId, logger);
      stage = 'running';
      // First, since a new topic may need a deleted one's name.
      removal.follow(image);
      fetchers.follow(image);
      traffic.follow(image, previous);
      replicas.follow(image);
      if (image.controllerEpoch !== previous.controllerEpoch) reports.controllerChanged();
      groups.imageChanged(image, previous);
      transactions.imageChanged();
    },
    logWentOffline: (log) => replicas.logWentOffline(log),
    close() {
      stage = 'closed';
      transactions.close();
      groups.close();
      removal.close();
      reports.close();
      replicas.close();
      keeper.close();
    },
  };
}

/** Whoever leads a partition of a coordinator's topic coordinates its groups or transactions. */
function rolesOf(
  { settings, groups, transactions }: ReplicationParts,
  keeper: IsrKeeper,
  fetchers: Fetchers,
  traffic: TopicTraffic,
  { clock }: ReplicationHost,
): Roles {
  const coordinators = new Map<string, Pick<GroupCoordinator, 'lead' | 'resign'>>([
    [OFFSETS_TOPIC, groups],
    [TRANSACTIONS_TOPIC, transactions],
  ]);
  return {
    startLeader(log, state, policy) {
      const { topic, partition } = log;
      const leader = new Leader(log, state, policy, keeper, traffic.of(topic));
      coordinators.get(topic)?.lead(partition, new LeaderLog(leader, () => settings.topicPolicy(topic), clock));
      return leader;
    },
    leaderEnded({ log }) {
      coordinators.get(log.topic)?.resign(log.partition);
    },
    startFollower: (...role) => fetchers.startFollower(...role),
  };
}
