import type { Admin } from '../../client/api/admin';
import type { ConfigEntry, ConfigSynonym } from '../../client/api/admin-topics';
import { ClientError, hasCode } from '../../client/client-error';
import { wholeNumberIn } from '../api/setting-units';
import type { TopicSetting } from '../api/topics';
import type { ClusterSnapshot } from '../overview/cluster-snapshot';
import { noSuchTopic, QUESTION_MS } from './topic-lookup';

const BROKER_QUESTION_MS = 500;

/** A broker has these in several units. A topic's description names only the first, which is unset as a rule. */
const DEFAULTS_IN_OTHER_UNITS = new Map([
  ['retention.ms', ['log.retention.ms', 'log.retention.minutes', 'log.retention.hours']],
  ['segment.ms', ['log.roll.ms', 'log.roll.hours']],
  ['segment.jitter.ms', ['log.roll.jitter.ms', 'log.roll.jitter.hours']],
  ['flush.ms', ['log.flush.interval.ms', 'log.flush.scheduler.interval.ms']],
]);

type Configs = Readonly<Record<string, ConfigEntry>>;

export async function topicSettings(
  admin: Admin,
  snapshot: ClusterSnapshot | undefined,
  topic: string,
  signal?: AbortSignal,
): Promise<TopicSetting[]> {
  const [described] = await admin
    .describeConfigs([{ type: 'topic', name: topic }], { includeDocumentation: true, timeoutMs: QUESTION_MS, signal })
    .catch((error: unknown) => {
      throw hasCode(error, 'UNKNOWN_TOPIC_OR_PARTITION', 'INVALID_TOPIC_EXCEPTION') ? noSuchTopic(topic) : error;
    });
  const entries = Object.values(described?.configs ?? {});
  const needsBroker = entries.some((entry) => DEFAULTS_IN_OTHER_UNITS.has(entry.name) && defaultOf(entry, {}) === null);
  const ofBroker = needsBroker ? await settingsOfAnyBroker(admin, snapshot, signal) : {};
  return entries
    .map((entry) => ({
      name: entry.name,
      value: entry.value,
      source: entry.source,
      defaultValue: defaultOf(entry, ofBroker),
      isBoolean: entry.type === 'boolean',
      isReadOnly: entry.isReadOnly,
      isSensitive: entry.isSensitive,
      documentation: entry.documentation && withoutMarkup(entry.documentation),
    }))
    .sort((one, other) => Number(other.source === 'topic') - Number(one.source === 'topic'));
}

/** None if the user may not see them: the default is then unknown, and the rest is still worth showing. */
async function settingsOfAnyBroker(
  admin: Admin,
  snapshot: ClusterSnapshot | undefined,
  signal: AbortSignal | undefined,
): Promise<Configs> {
  const id = snapshot?.brokers.find(({ state }) => state === 'up')?.id;
  if (id === undefined) return {};
  try {
    const [described] = await admin.describeConfigs([{ type: 'broker', id }], {
      timeoutMs: BROKER_QUESTION_MS,
      signal,
    });
    return described?.configs ?? {};
  } catch (error) {
    if (error instanceof ClientError) return {};
    throw error;
  }
}

function defaultOf({ name, value, source, synonyms }: ConfigEntry, ofBroker: Configs): string | null {
  if (source !== 'topic') return value;
  const inOtherUnits = DEFAULTS_IN_OTHER_UNITS.get(name)?.flatMap((each) => ofBroker[each] ?? []) ?? [];
  const inherited = [...synonyms, ...inOtherUnits].find((each) => each.source !== 'topic' && each.value !== null);
  return inherited === undefined ? null : inTopicUnits(inherited);
}

function inTopicUnits({ name, value }: ConfigSynonym): string | null {
  const amount = wholeNumberIn(value);
  const unitMs = name.endsWith('.hours') ? 3_600_000n : name.endsWith('.minutes') ? 60_000n : undefined;
  if (amount === undefined || unitMs === undefined) return value;
  return amount < 0n ? '-1' : `${amount * unitMs}`;
}

/** Kafka writes its documentation for a web page. It is shown as text, where tags would only be noise. */
export function withoutMarkup(documentation: string): string {
  return documentation
    .replace(/<\/?(?:p|br|ul|ol|li)\s*\/?>/gi, ' ')
    .replace(/<\/?(?:a|code|b|i|em|strong)(?:\s[^<>]*)?>/gi, '')
    .replace(/\s+/g, ' ')
    .trim();
}
