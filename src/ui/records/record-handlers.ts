import type { Hono } from 'hono';
import type { RecordCalls, RedriveStep, Scope } from '../api/records';
import { change, query, type Cluster, type Handlers } from '../server/handler';
import { downloadRoutes } from './downloads';
import { lookUpRecord } from './lookup';
import { readPage, readTail } from './pages';
import { consoleProducer, produce, resend } from './writing/producing';
import { RecentAnswers } from './writing/recent-answers';
import * as schemas from './record-schemas';
import { DEFAULT_RECORD_TIMES } from './record-times';
import { redriveStep } from './writing/redrive';
import { previewStep } from './writing/redrive-preview';
import { searchStep } from './search';
import { openReader, type TopicReader } from './topic-reader';
import { Turns } from './turns';

const LOOKS_AT_ONCE = 8;
const SCANS_AT_ONCE = 3;
const CLOSE_TIMEOUT_MS = 2000;

interface Records {
  readonly handlers: Handlers<RecordCalls>;
  readonly downloads: Hono;
  close(): Promise<void>;
}

export function openRecords(given: Cluster, times = DEFAULT_RECORD_TIMES): Records {
  const cluster = { ...given, times };
  const producer = consoleProducer(cluster);
  // Apart, so that searches never keep a page waiting.
  const [looks, scans] = [new Turns(LOOKS_AT_ONCE), new Turns(SCANS_AT_ONCE)];
  const redriveSteps = new RecentAnswers<RedriveStep>();
  const reading =
    <Ask extends Scope, Answer>(turns: Turns, read: (reader: TopicReader, ask: Ask) => Promise<Answer>) =>
    (ask: Ask, signal: AbortSignal): Promise<Answer> =>
      turns.take(async () => read(await openReader(cluster, ask, signal), ask));
  return {
    handlers: {
      readRecords: query(schemas.pageAsk, reading(looks, readPage)),
      readRecord: query(schemas.place, (ask, signal) => looks.take(() => lookUpRecord(cluster, ask, signal))),
      tailRecords: query(schemas.tailAsk, reading(looks, readTail)),
      searchRecords: query(schemas.searchAsk, reading(scans, searchStep)),
      produce: change(
        schemas.produceAsk,
        ({ topic }) => topic,
        (ask) => produce(cluster, producer, ask),
      ),
      resend: change(
        schemas.resendAsk,
        ({ record, toTopic }) => `offset ${record.offset} of ${record.topic}-${record.partition} to ${toTopic}`,
        (ask) => looks.take(() => resend(cluster, producer, ask)),
      ),
      previewRedrive: query(schemas.redrivePreviewAsk, (ask, signal) =>
        scans.take(async () => previewStep(cluster, await openReader(cluster, ask, signal), ask)),
      ),
      redrive: change(
        schemas.redriveAsk,
        ({ topic, confirmedTopics }) => `${topic} to ${confirmedTopics.join(', ')}`,
        (ask) => redriveSteps.answer(ask, () => scans.take(() => redriveStep(cluster, producer, ask))),
        ({ sentCount, leftOutCount, failure }) => ({ sentCount, leftOutCount, hasStopped: failure !== null }),
      ),
    },
    downloads: downloadRoutes(cluster, looks),
    close: () => producer.close({ timeoutMs: CLOSE_TIMEOUT_MS }),
  };
}
