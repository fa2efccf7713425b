import type { ServerResponse } from 'node:http';
import type { HttpBindings } from '@hono/node-server';
import { Hono } from 'hono';
import { messageOf } from '../../base/millrace-error';
import { recordToJson } from '../../client/record-json';
import type { Selection } from '../api/records';
import { checked } from '../server/handler';
import { Refusal } from '../server/refusal';
import type { Stretch } from './cursors';
import type { Matcher } from './matching/filter';
import { recordAt } from './lookup';
import { matchesAmong } from './matching/matches-among';
import * as schemas from './record-schemas';
import type { TimedCluster } from './record-times';
import { matcherOfSelection, startScan } from './scan';
import { openReader, type TopicReader } from './topic-reader';
import type { Turns } from './turns';
import { FULL_SPAN, Walk } from './walk';

const MAX_EXPORTS = 4;
const CHUNK_LENGTH = 128 * 1024;
/** A download that is paused for this long gives up its place. */
const STALL_MS = 5 * 60_000;

export function downloadRoutes(cluster: TimedCluster, turns: Turns): Hono {
  const routes = new Hono();
  const exports = new Set<ServerResponse>();

  routes.get('/records', async (context) => {
    const selection = selectionOf(context.req.query('selection'));
    const matches = matcherOfSelection(selection);
    const { outgoing } = context.env as HttpBindings;
    if (exports.size >= MAX_EXPORTS) {
      throw new Refusal('TOO_MANY_REQUESTS', `${MAX_EXPORTS} exports are under way. Try again when one has ended.`);
    }
    const ending = new AbortController();
    if (!outgoing.closed) exports.add(outgoing);
    outgoing.once('close', () => {
      exports.delete(outgoing);
      ending.abort();
    });
    const reader = await openReader(cluster, selection, ending.signal);
    const { stretches } = await startScan(reader, selection);
    reader.refuseUnread();
    const body = streamOf(chunksOf(reader, stretches, matches), outgoing, (error) => {
      if (!outgoing.destroyed)
        cluster.logger.warn('An export was broken off', { topic: reader.topic, cause: messageOf(error) });
    });
    // Without this header, the server would give a body that ends early a length that makes it look whole.
    const headers = {
      ...fileHeaders(`${reader.topic}.ndjson`, 'application/x-ndjson'),
      'Transfer-Encoding': 'chunked',
    };
    return context.body(body, 200, headers);
  });

  routes.get('/record', async (context) => {
    const given = context.req.query();
    const numbers = { partition: Number(given.partition || NaN), offset: Number(given.offset || NaN) };
    const { part, ...place } = checked(schemas.partOfRecord, { ...given, ...numbers });
    const bytes = (await turns.take(() => recordAt(cluster, place, context.req.raw.signal)))[part];
    if (bytes === null) throw new Refusal('NOT_FOUND', `This record's ${part} is null.`);
    const name = `${place.topic}-${place.partition}-${place.offset}.${part}`;
    return context.body(new Uint8Array(bytes), 200, fileHeaders(name, 'application/octet-stream'));
  });
  return routes;
}

function selectionOf(json = ''): Selection {
  let given: unknown;
  try {
    given = JSON.parse(json);
  } catch {
    throw new Refusal('INVALID_REQUEST', 'The selection is not JSON.');
  }
  return checked(schemas.selection, given);
}

function fileHeaders(name: string, type: string): Record<string, string> {
  return { 'Content-Type': type, 'Content-Disposition': `attachment; filename="${name}"` };
}

/** A partition at a time, so that the same records always make the same file. */
async function* chunksOf(
  reader: TopicReader,
  stretches: readonly Stretch[],
  matches: Matcher,
): AsyncGenerator<Buffer, void> {
  for (const stretch of stretches) {
    const walk = new Walk(reader, stretch, 'newer', FULL_SPAN);
    while (!walk.isDone) {
      const records = await matchesAmong(await walk.next(), matches);
      if (walk.deletedOffsets > 0) throw new Error(`Records of partition ${walk.partition} were deleted meanwhile.`);
      let lines = '';
      for (const record of records) {
        lines += `${JSON.stringify(recordToJson(record))}\n`;
        if (lines.length < CHUNK_LENGTH) continue;
        yield Buffer.from(lines);
        lines = '';
      }
      if (lines !== '') yield Buffer.from(lines);
    }
  }
}

/** It reads only as the browser does. A failure cuts the connection, so that the browser doesn't keep the file as whole. */
function streamOf(
  chunks: AsyncGenerator<Buffer, void>,
  outgoing: ServerResponse,
  onFailure: (error: unknown) => void,
): ReadableStream<Uint8Array> {
  let stall: NodeJS.Timeout | undefined;
  const breakOff = (error: unknown): void => {
    onFailure(error);
    outgoing.destroy();
  };
  outgoing.once('close', () => clearTimeout(stall));
  return new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        clearTimeout(stall);
        try {
          const next = await chunks.next();
          if (outgoing.destroyed) return;
          if (next.done) controller.close();
          else controller.enqueue(next.value);
          stall = setTimeout(() => breakOff(new Error('The browser stopped reading.')), STALL_MS).unref();
        } catch (error) {
          breakOff(error);
        }
      },
    },
    { highWaterMark: 0 },
  );
}
