import { MAX_DESTINATIONS, type Destination, type RedrivePreviewAsk, type RedrivePreviewStep } from '../../api/records';
import { Refusal } from '../../server/refusal';
import { stretchesOfText, stretchesToText } from '../cursors';
import { matchesAmong } from '../matching/matches-among';
import { originOf } from '../origin';
import { TOO_MANY_ORIGINS } from '../record-schemas';
import type { TimedCluster } from '../record-times';
import { redriveNotes } from './redrive';
import { matcherOfSelection, progressOf, scanOfText, scanToText, startScan } from '../scan';
import { targetOf, targetsOf } from './targets';
import type { TopicReader } from '../topic-reader';
import { FULL_SPAN, Walk } from '../walk';

export async function previewStep(
  cluster: TimedCluster,
  reader: TopicReader,
  ask: RedrivePreviewAsk,
): Promise<RedrivePreviewStep> {
  const matches = matcherOfSelection(ask);
  if (ask.toTopic !== null) await targetOf(cluster, ask.toTopic, ask.topic);
  const scan = ask.cursor === null ? await startScan(reader, ask) : scanOfText(reader, ask.cursor, 1);
  reader.refuseUnread();
  const [wholeRange = stretchesToText(scan.stretches)] = scan.notes;

  const walks = scan.stretches.map((stretch) => new Walk(reader, stretch, 'newer', FULL_SPAN));
  const counts = new Map<string | null, number>();
  const endMs = performance.now() + reader.times.scanStepMs;
  for (let walk = walks[0]; walk !== undefined; walk = walks.find(({ isDone }) => !isDone)) {
    for (const record of await matchesAmong(await walk.next(), matches)) {
      const topic = ask.toTopic ?? originOf(record)?.topic ?? null;
      counts.set(topic, (counts.get(topic) ?? 0) + 1);
    }
    if (performance.now() > endMs || counts.size > MAX_DESTINATIONS) break;
  }
  return {
    ...progressOf(reader, { ...scan, stretches: walks, notes: [wholeRange] }),
    destinations: await destinationsOf(cluster, ask.topic, counts),
    startCursor: scanToText(reader, { ...scan, stretches: stretchesOfText(wholeRange), notes: redriveNotes([]) }),
  };
}

async function destinationsOf(
  cluster: TimedCluster,
  source: string,
  counts: ReadonlyMap<string | null, number>,
): Promise<Destination[]> {
  const topics = [...counts.keys()].filter((topic) => topic !== null);
  if (topics.length > MAX_DESTINATIONS) throw new Refusal('TOO_LARGE', TOO_MANY_ORIGINS);
  const targets = await targetsOf(cluster, topics, source);
  return Array.from(counts, ([topic, recordCount]) => {
    if (topic === null) return { topic, recordCount, problem: 'Their headers name no topic to go back to.' };
    const target = targets.get(topic);
    return { topic, recordCount, problem: target instanceof Refusal ? target.message : null };
  });
}
