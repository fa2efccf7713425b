import * as v from 'valibot';
import {
  MAX_CONDITION_LENGTH,
  MAX_CONDITIONS,
  MAX_DESTINATIONS,
  MAX_HEADERS_TO_PRODUCE,
  SUBJECTS,
  TESTS,
} from '../api/records';
import { partitionNumber, text, whole } from '../server/schemas';
import { MAX_PARTITIONS } from './cursors';

export const TOPIC_NAME = /^(?!\.\.?$)[\w.-]{1,249}$/;
export const TOO_MANY_ORIGINS = `These records come from over ${MAX_DESTINATIONS} topics. Choose fewer with a filter or a range.`;
const MAX_CURSOR_LENGTH = 64 * MAX_PARTITIONS;
const MAX_DATA_LENGTH = 4 * 1024 * 1024;

const topic = v.pipe(v.string(), v.regex(TOPIC_NAME, 'A topic\'s name has 1 to 249 letters, digits, ".", "_" or "-".'));
const cursor = text(MAX_CURSOR_LENGTH);
const toward = v.picklist(['older', 'newer']);
const isolation = v.optional(v.picklist(['read_committed', 'read_uncommitted']));
const partitions = v.optional(v.pipe(v.array(partitionNumber), v.minLength(1), v.maxLength(MAX_PARTITIONS)));

const condition = v.object({
  on: v.picklist(SUBJECTS),
  name: v.optional(text(MAX_CONDITION_LENGTH)),
  test: v.picklist(TESTS),
  text: v.optional(text(MAX_CONDITION_LENGTH)),
  ignoresCase: v.optional(v.boolean()),
  isHex: v.optional(v.boolean()),
});
const filter = v.optional(v.pipe(v.array(condition), v.maxLength(MAX_CONDITIONS)));

const bound = v.optional(whole(0));
const range = { topic, partitions, filter, fromOffset: bound, toOffset: bound, fromTimeMs: bound, toTimeMs: bound };

const start = v.variant('at', [
  v.object({ at: v.picklist(['newest', 'oldest']) }),
  v.object({ at: v.literal('offset'), offset: whole(0) }),
  v.object({ at: v.literal('time'), timeMs: whole(0) }),
  v.object({ at: v.literal('cursor'), cursor }),
]);

const TOO_LONG = `The console takes up to ${MAX_DATA_LENGTH} characters. Use Resend for a copy, or millrace import.`;
const data = v.pipe(v.string(), v.maxLength(MAX_DATA_LENGTH, TOO_LONG));
const bytes = v.nullable(v.object({ encoding: v.picklist(['text', 'base64', 'hex']), data }));
const header = v.object({ key: text(MAX_CONDITION_LENGTH), value: bytes });

export const place = v.object({ topic, partition: partitionNumber, offset: whole(0) });
export const partOfRecord = v.object({ ...place.entries, part: v.picklist(['key', 'value']) });
export const pageAsk = v.object({ topic, partitions, isolation, start, toward });
export const tailAsk = v.object({ topic, partitions, isolation, filter, cursor: v.nullable(cursor) });
export const selection = v.object({ ...range, isolation });
export const searchAsk = v.object({ ...range, isolation, toward, cursor: v.nullable(cursor) });
export const resendAsk = v.object({ record: place, toTopic: topic, toPartition: v.optional(partitionNumber) });
export const redrivePreviewAsk = v.object({ ...range, toTopic: v.nullable(topic), cursor: v.nullable(cursor) });

export const produceAsk = v.object({
  topic,
  partition: v.optional(partitionNumber),
  key: bytes,
  value: bytes,
  headers: v.pipe(v.array(header), v.maxLength(MAX_HEADERS_TO_PRODUCE)),
});

export const redriveAsk = v.object({
  ...range,
  toTopic: v.nullable(topic),
  confirmedTopics: v.pipe(v.array(topic), v.minLength(1), v.maxLength(MAX_DESTINATIONS, TOO_MANY_ORIGINS)),
  cursor,
});
