import * as v from 'valibot';
import type { ConfigEntry } from '../../client/api/admin-topics';
import type { BrokerRow, BrokerSetting, BusyTopic, OverviewCalls } from '../api/overview';
import type { LagWatch } from '../groups/lag-watch';
import { change, query, type Cluster, type Handlers } from '../server/handler';
import { Refusal } from '../server/refusal';
import { whole } from '../server/schemas';
import { withoutMarkup } from '../topics/topic-settings';
import { brokerRowsOf, largestTopicsOn } from './broker-rows';
import type { ClusterSnapshot } from './cluster-snapshot';
import type { ClusterWatch } from './cluster-watch';
import { ailingIn } from './findings';
import { sumOfKnown } from './sum-of-known';
import { totalRateOf } from './throughput-history';

const SHOWN = { problems: 50, busiest: 10, ailing: 100 };
const SETTINGS_TIMEOUT_MS = 3000;

const oneBroker = v.object({ id: whole(0) });

export function overviewHandlers({ admin }: Cluster, watch: ClusterWatch, lag: LagWatch): Handlers<OverviewCalls> {
  return {
    overview: query(v.object({}), async () => {
      const { snapshot, problems } = await watch.survey();
      const topics = [...snapshot.topics.values()];
      const brokers = brokerRowsOf(snapshot);
      const isReachable = snapshot.outage === null;
      return {
        clusterId: snapshot.clusterId,
        ageMs: watch.latest === undefined ? null : Math.max(0, Date.now() - snapshot.takenAtMs),
        problems: problems.slice(0, SHOWN.problems),
        problemCount: problems.length,
        gaps: snapshot.gaps,
        brokers,
        topicCount: topics.filter(({ isInternal }) => !isInternal).length,
        offsetsPerSecond: isReachable ? totalRateOf(topics) : null,
        partitionCount: topics.reduce((sum, { partitionCount }) => sum + partitionCount, 0),
        ailingCount: ailingIn(snapshot).length,
        sizeBytes: sumOfKnown(brokers.map(({ sizeBytes }) => sizeBytes)),
        throughput: watch.throughputOf(),
        busiest: isReachable ? busiestOf(snapshot, watch.recentRates()) : [],
        lag: lag.summary(),
      };
    }),

    describeBroker: query(oneBroker, async ({ id }) => {
      await watch.current();
      const { snapshot, problems } = await watch.survey();
      const ailing = ailingIn(snapshot).filter(({ replicas }) => replicas.includes(id));
      return {
        ...rowOf(id, snapshot),
        problems: problems.filter(
          (each) => each.kind === 'unreachable' || ('brokerId' in each && each.brokerId === id),
        ),
        gaps: snapshot.gaps,
        logDirs: snapshot.brokers.find((broker) => broker.id === id)?.logDirs ?? null,
        ailing: ailing.slice(0, SHOWN.ailing),
        ailingCount: ailing.length,
        largest: largestTopicsOn(id, snapshot),
      };
    }),

    brokerSettings: query(oneBroker, async ({ id }, signal) => {
      const { state } = rowOf(id, await watch.current());
      if (state !== 'up') {
        const why = state === 'down' ? 'is down' : "doesn't answer";
        throw new Refusal('CONFLICT', `Broker ${id} ${why}, and no other knows its settings.`);
      }
      const options = { includeDocumentation: true, timeoutMs: SETTINGS_TIMEOUT_MS, signal };
      const described = await admin.describeConfigs([{ type: 'broker', id }], options);
      return described.flatMap(({ configs }) => Object.values(configs).map(settingOf));
    }),

    forgetBroker: change(
      oneBroker,
      ({ id }) => `broker ${id}`,
      async ({ id }) => {
        const { state, replicaCount } = rowOf(id, await watch.current());
        if (state !== 'down') throw new Refusal('CONFLICT', `Broker ${id} is still a part of the cluster.`);
        if (replicaCount > 0) throw new Refusal('CONFLICT', `Broker ${id} still has replicas. Reassign them first.`);
        await watch.forgetBroker(id);
        return null;
      },
    ),
  };
}

function rowOf(id: number, snapshot: ClusterSnapshot): BrokerRow {
  const row = brokerRowsOf(snapshot).find((broker) => broker.id === id);
  if (row === undefined) throw new Refusal('NOT_FOUND', `The cluster has no broker ${id}.`);
  return row;
}

function busiestOf({ topics }: ClusterSnapshot, rates: ReadonlyMap<string, number>): BusyTopic[] {
  return [...topics.values()]
    .filter(({ isInternal }) => !isInternal)
    .map(({ topic, sizeBytes }) => ({ topic, sizeBytes, offsetsPerSecond: rates.get(topic) ?? 0 }))
    .filter(({ offsetsPerSecond }) => offsetsPerSecond > 0)
    .sort((one, other) => other.offsetsPerSecond - one.offsetsPerSecond)
    .slice(0, SHOWN.busiest);
}

/** Brokers withhold secrets themselves. This doesn't rely on it. */
export function settingOf({ name, value, type, isSensitive, source, documentation }: ConfigEntry): BrokerSetting {
  const isSecret = isSensitive || type === 'password';
  return {
    name,
    value: isSecret ? null : value,
    isSecret,
    source,
    documentation: documentation && withoutMarkup(documentation),
  };
}
