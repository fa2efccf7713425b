import { withOverrides } from '../../base/settings/setting-table';
import type { ClusterImage, ConfigOverrides, ImageSource } from '../../metadata/cluster-image';
import { topicPolicyOf, type TopicPolicy } from '../../metadata/topic-policy';
import { TOPIC_SETTINGS, type TopicSettingValues } from '../../metadata/topic-settings';
import { BROKER_SETTINGS, type BrokerSettings } from './broker-settings';
import {
  describeBrokerConfigs,
  describeClusterDefaults,
  describeGroupConfigs,
  describeTopicConfigs,
  describeTopicDefaults,
  type BrokerLayers,
  type ConfigDescription,
} from './config-descriptions';
import { topicDefaults } from './topic-defaults';

const NO_OVERRIDES: ConfigOverrides = new Map();

/** The key stores and trust stores of this broker's listeners. */
export interface Stores {
  /** Why they couldn't be used with these live settings of this broker. Only the named listeners are looked at. */
  problemWith(own: ConfigOverrides, listenerNames: ReadonlySet<string>): string | undefined;
  /** Reads them again, even if no setting of theirs has changed. */
  reload(listenerNames: ReadonlySet<string>): void;
}

/** All that follows from one state of the dynamic broker settings. */
interface Resolved {
  readonly layers: BrokerLayers;
  readonly broker: BrokerSettings;
  readonly topicDefaults: TopicSettingValues;
  /** By a topic's overrides, which keep their identity until they change. */
  readonly policies: WeakMap<ConfigOverrides, TopicPolicy>;
  describedDefaults?: readonly ConfigDescription[];
}

/** The settings in force now: those of the start, under what the admin API has changed since. */
export class LiveSettings {
  private readonly ownName: string;
  private resolved: Resolved | undefined;
  /** Kept apart, so that looking at another image doesn't make the policies in force look changed. */
  private resolvedForOtherImage: Resolved | undefined;

  constructor(
    private readonly atStart: BrokerSettings,
    private readonly source: ImageSource,
    readonly stores?: Stores,
  ) {
    this.ownName = String(atStart.brokerId);
  }

  get broker(): BrokerSettings {
    return this.current().broker;
  }

  /** What was set for this broker alone through the admin API. */
  get own(): ConfigOverrides {
    return this.current().layers.own;
  }

  /** The defaults for a topic that doesn't exist. The same object comes back until a setting changes. */
  topicPolicy(topicName: string): TopicPolicy {
    return policyOf(this.current(), this.source.image, topicName);
  }

  /** For the controller, whose image may be ahead of its broker's. */
  topicPolicyIn(image: ClusterImage, topicName: string): TopicPolicy {
    this.resolvedForOtherImage = this.resolve(image, this.resolvedForOtherImage);
    return policyOf(this.resolvedForOtherImage, image, topicName);
  }

  /** A topic with these overrides, which need not exist. */
  describeTopic(overrides: ConfigOverrides): ConfigDescription[] {
    const current = this.current();
    current.describedDefaults ??= describeTopicDefaults(current.layers);
    return describeTopicConfigs(overrides, current.describedDefaults);
  }

  /** The group need not exist. */
  describeGroup(groupId: string): ConfigDescription[] {
    return describeGroupConfigs(this.source.image.groupConfigs.get(groupId) ?? NO_OVERRIDES, this.current().layers);
  }

  describeBroker(): ConfigDescription[] {
    return describeBrokerConfigs(this.current().layers);
  }

  describeClusterDefaults(): ConfigDescription[] {
    return describeClusterDefaults(this.current().layers);
  }

  private current(): Resolved {
    this.resolved = this.resolve(this.source.image, this.resolved);
    return this.resolved;
  }

  private resolve({ brokerConfigs }: ClusterImage, last: Resolved | undefined): Resolved {
    const own = brokerConfigs.get(this.ownName) ?? NO_OVERRIDES;
    const clusterDefault = brokerConfigs.get('') ?? NO_OVERRIDES;
    if (last?.layers.own === own && last.layers.clusterDefault === clusterDefault) return last;
    const broker = withOverrides(BROKER_SETTINGS, this.atStart, [...clusterDefault, ...own]);
    const layers = { own, clusterDefault, atStart: this.atStart.staticTexts };
    return { layers, broker, topicDefaults: topicDefaults(broker), policies: new WeakMap() };
  }
}

function policyOf({ policies, topicDefaults }: Resolved, image: ClusterImage, topicName: string): TopicPolicy {
  const configs = image.topics.get(topicName)?.configs;
  const overrides = configs === undefined || configs.size === 0 ? NO_OVERRIDES : configs;
  let policy = policies.get(overrides);
  if (policy === undefined) {
    policy = topicPolicyOf(withOverrides(TOPIC_SETTINGS, topicDefaults, overrides));
    policies.set(overrides, policy);
  }
  return policy;
}
