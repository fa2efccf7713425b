import { quoted } from '../../../base/settings/quoted';
import type { TopicPartition } from '../../../client/api/common';
import { nameOf } from '../../../client/partitions';
import { topicNameProblem } from '../../../protocol/topic-name';
import { readCsvFile, type CsvRow } from '../../files/csv-file';
import { MAX_INT32 } from '../../shell/options';

const NEEDED_FIELDS = ['topic', 'partition', 'offset'] as const;
const FIELDS = ['group', ...NEEDED_FIELDS] as const;
/** Kafka's export quotes any longer text, and any with a character that sorts before the dash. */
const UNQUOTED = /^[--\uffff]{0,24}$/;

type Field = (typeof FIELDS)[number];

interface GroupOffsetLine extends TopicPartition {
  readonly groupId: string;
  readonly offset: number;
}

export interface SavedOffset extends GroupOffsetLine {
  /** `file:line`. */
  readonly place: string;
}

export function csvLine({ groupId, topic, partition, offset }: GroupOffsetLine, namesGroup: boolean): string {
  const texts = (namesGroup ? [groupId, topic] : [topic]).map((text) =>
    UNQUOTED.test(text) ? text : `"${text.replaceAll('"', '""')}"`,
  );
  return [...texts, partition, offset].join(',');
}

/** Lines of `[group,]topic,partition,offset`, perhaps under a header. Those without a group are `onlyGroupId`'s. */
export function readOffsetsFile(path: string, onlyGroupId: string | undefined): SavedOffset[] {
  const { fields, rows } = layoutOf(readCsvFile(path));
  if (rows.length === 0) throw new Error(`${path} has no offsets.`);
  const fewestCells = Math.max(...FIELDS.map((field) => fields.indexOf(field))) + 1;
  const seen = new Map<string, string>();
  return rows.map(({ place, cells }) => {
    const refusal = (problem: string): Error => new Error(`${place}: ${problem}`);
    if (cells.length < fewestCells || cells.length > fields.length) {
      throw refusal(`expected the ${fields.length} values ${fields.join(',')}, got ${cells.length}.`);
    }
    const cellOf = (field: Field): string | undefined => cells[fields.indexOf(field)];
    const numberOf = (field: Field, max: number): number => {
      const text = cellOf(field) ?? '';
      // A spreadsheet may write 12 as 12.0, but 12.000 could be twelve thousand.
      if (/^\d+(?:\.00?)?$/.test(text) && Number(text) <= max) return Number(text);
      throw refusal(`the ${field} must be a whole number from 0 to ${max} in plain digits, got ${quoted(text)}.`);
    };
    const topic = cellOf('topic') ?? '';
    const problem = topicNameProblem(topic);
    if (problem !== undefined) throw refusal(`${quoted(topic)} is no topic. ${problem}`);
    const [partition, offset] = [numberOf('partition', MAX_INT32), numberOf('offset', Number.MAX_SAFE_INTEGER)];
    const groupId = cellOf('group') ?? onlyGroupId;
    if (groupId === '') throw refusal('the group is empty.');
    if (groupId === undefined) throw refusal('the line names no group. Put one first, or give exactly one --group.');
    const key = `${nameOf({ topic, partition })} of group ${quoted(groupId)}`;
    if (seen.has(key)) throw refusal(`${key} is also at ${seen.get(key)}.`);
    seen.set(key, place);
    return { place, groupId, topic, partition, offset };
  });
}

/** A header may give the columns in any order and among others, and have a title above it. */
function layoutOf(rows: readonly CsvRow[]): { fields: readonly string[]; rows: readonly CsvRow[] } {
  const firstWide = rows.findIndex(({ cells }) => cells.length >= NEEDED_FIELDS.length);
  const cells = rows[firstWide]?.cells ?? [];
  // Any column about groups counts, or the lines of all groups would pass for one's.
  const headings = cells.map((cell) => (/group/i.test(cell) ? 'group' : cell.toLowerCase().replace(/^new[-_ ]?/, '')));
  if (!NEEDED_FIELDS.every((field) => headings.includes(field))) {
    return { fields: cells.length >= FIELDS.length ? FIELDS : NEEDED_FIELDS, rows };
  }
  const repeated = FIELDS.find((field) => headings.indexOf(field) !== headings.lastIndexOf(field));
  if (repeated !== undefined) throw new Error(`${rows[firstWide]?.place}: two columns name the ${repeated}.`);
  return { fields: headings, rows: rows.slice(firstWide + 1) };
}
