// Nothing in a topic says which application made it, and its name can be read in several ways: shop-eu-totals-changelog
// is the store `eu-totals` of `shop`, or the store `totals` of `shop-eu`, whose group may have expired long ago.

/** The last two are for the foreign-key joins of Kafka Streams. */
const INTERNAL_ENDING =
  /-(?:changelog|repartition|subscription-(?:registration|response)-topic|KTABLE-FK-JOIN-SUBSCRIPTION-(?:REGISTRATION|RESPONSE)-\d+-topic)$/;

/** What the DSL and Kafka Streams call a step that has no name. Their dashes don't part an id from a name. */
const GENERATED_NAMES = [
  /^(?:aggregate|count|reduce|table|toTable|filter|filterNot|mapValues|through|join|leftJoin|outerJoin)-\d+(?:-(?:left|right)(?:-unmatched)?)?$/,
  /^K(?:STREAM|TABLE)-[A-Z-]+-\d{10}(?:-store)?$/,
];

/** For each group, the topics in which it has offsets. */
export type TopicsByGroup = ReadonlyMap<string, ReadonlySet<string>>;

/** The part between the id and the ending, if the topic is named like one of the application's own. */
export function internalNameIn(topic: string, applicationId: string): string | undefined {
  const ending = INTERNAL_ENDING.exec(topic);
  if (ending === null || !topic.startsWith(`${applicationId}-`) || ending.index < applicationId.length)
    return undefined;
  const name = topic.slice(applicationId.length + 1, ending.index);
  return name !== '' || ending[0].includes('KTABLE') ? name : undefined;
}

/** The id of the application whose internal topic this is, or undefined if that can't be told. */
export function ownerOf(topic: string, applicationId: string, groups: TopicsByGroup): string | undefined {
  const claimants = [...groups].filter(([groupId]) => internalNameIn(topic, groupId) !== undefined);
  // Only its owner reads a repartition topic, and a store has the name of the one that feeds it.
  const feeder = topic.replace(/-changelog$/, '-repartition');
  const readers = claimants.filter(([, topics]) => topics.has(feeder));
  if (readers.length === 1) return readers[0]?.[0];
  if (claimants.some(([groupId]) => groupId !== applicationId)) return undefined;
  const name = internalNameIn(topic, applicationId) ?? '';
  return !name.includes('-') || GENERATED_NAMES.some((pattern) => pattern.test(name)) ? applicationId : undefined;
}
