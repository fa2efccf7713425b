import { resolve } from 'node:path';
import { LiveSettings } from '../../src/broker/settings/live-settings';
import { readBrokerSettings } from '../../src/broker/settings/read-broker-settings';
import type { Settings } from '../../src/entry/broker-options';
import { settingsOption } from '../../src/entry/check-options';
import type { ClusterImage } from '../../src/metadata/cluster-image';
import { topicConfigProblem } from '../../src/metadata/topic-settings';
import { silentLogger } from '../../src/ports/logger';

/** The defaults, with these changes under Kafka's dotted names. */
export function brokerSettings(settings: Settings = {}) {
  const environment = { logger: silentLogger, machineName: 'test-machine', absolutePath: resolve };
  return readBrokerSettings(settingsOption('test', settings), environment);
}

/** The policy of a topic with these settings, on a broker with the defaults. */
export function topicPolicy(settings: Record<string, string | number | boolean> = {}) {
  const configs = new Map(Object.entries(settings).map(([name, value]) => [name, String(value)]));
  const problem = topicConfigProblem(configs);
  if (problem) throw new Error(problem);
  const image = { topics: new Map([['topic', { configs }]]), brokerConfigs: new Map() } as unknown as ClusterImage;
  return new LiveSettings(brokerSettings(), { image }).topicPolicy('topic');
}
