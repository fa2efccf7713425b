import { describe, expect, test } from 'vitest';
import type { Filter, RecordRow } from '../../src/ui/api/records';
import { withParameters } from '../../src/ui/web/paths';
import { canBeText, draftOf, edited, inFormat, toSend } from '../../src/ui/web/records/changes/bytes-draft';
import { planOf, previewAfter } from '../../src/ui/web/records/changes/redrive';
import { timeMsIn } from '../../src/ui/web/records/positions';
import { bytesEqual, fieldEquals, filterIn, parametersOf } from '../../src/ui/web/records/search/conditions';
import { continued, goesOn, NEW_SEARCH, searchAfter } from '../../src/ui/web/records/search/search';
import { MAX_TAIL_ROWS, NEW_TAIL, tailAfter } from '../../src/ui/web/records/tail';
import { selectionInWords, selectionOf, viewIn } from '../../src/ui/web/records/view';
import { contentOf } from '../../src/ui/web/records/viewers/content';

const utf8 = (text: string) => new TextEncoder().encode(text);

/** Newest first, as the server gives them. */
function rowsFrom(firstOffset: number, count: number): RecordRow[] {
  const blank = { partition: 0, key: null, value: null, headers: [], headerCount: 0, isCut: false };
  const offsets = Array.from({ length: count }, (_, index) => firstOffset + count - 1 - index);
  return offsets.map((offset) => ({ ...blank, offset, timestampMs: offset }));
}

describe('a time', () => {
  const NOW_MS = 1_800_000_000_000;

  test.each([
    ['2026-03-01 14:05:09.120', new Date(2026, 2, 1, 14, 5, 9, 120).getTime()],
    ['2026-03-01', new Date(2026, 2, 1).getTime()],
    ['2026-03-01T14:05+02:00', Date.UTC(2026, 2, 1, 12, 5)],
    [' 15m ', NOW_MS - 900_000],
    ['2 h ago', NOW_MS - 7_200_000],
    ['1700000000000', 1_700_000_000_000],
  ])('can be written as %s', (text, timeMs) => {
    expect(timeMsIn(text, NOW_MS)).toBe(timeMs);
  });

  test.each(['', '2026-02-30', '2026-03-01 25:00', '1960-01-01', '3 constructor', '-5'])('is not "%s"', (text) => {
    expect(timeMsIn(text, NOW_MS)).toBeUndefined();
  });
});

describe('a URL', () => {
  test('gives back the filter that was put in it', () => {
    const filter: Filter = [
      { on: 'field', test: '>=', name: 'labels["a&b"]', text: '9223372036854775807' },
      { on: 'anywhere', test: 'contains', text: '100% <b>', ignoresCase: true },
      { on: 'header', test: 'equals', name: 'trace', text: '00 ff', isHex: true },
      { on: 'key', test: 'equals', text: '' },
      { on: 'value', test: 'missing' },
    ];
    const { searchParams } = new URL(withParameters('http://localhost/', parametersOf(filter)));
    expect(filterIn(Object.fromEntries(searchParams))).toEqual(filter);
  });

  test('with nonsense in it shows the newest records', () => {
    const values = { partition: '-1', offset: '1e3', time: '15m', order: 'up', in: 'code', test: 'eval' };
    expect(viewIn('orders', values)).toEqual(viewIn('orders', {}));
  });

  test('includes its start in a search, whichever way that reads', () => {
    const inWords = (values: Record<string, string>) => selectionInWords(selectionOf(viewIn('orders', values)));
    expect(inWords({ offset: '7' })).toBe('Committed records of all partitions from offset 7.');
    expect(inWords({ offset: '7', order: 'newest', partition: '2', in: 'key', q: 'a' })).toBe(
      'Committed records of partition 2 before offset 8 where the key is “a”.',
    );
  });

  test('is offered for a part of a record only if a search can hold that part', () => {
    expect(bytesEqual({ on: 'key' }, contentOf(utf8('a\n')))).toMatchObject({ text: '61 0a', isHex: true });
    expect(bytesEqual({ on: 'key' }, contentOf(new Uint8Array(400)))).toBeUndefined();
    expect(fieldEquals(['a.b', 0], 'x')).toMatchObject({ name: '["a.b"][0]', text: 'x' });
    expect(fieldEquals(['a'], 'x'.repeat(1001))).toBeUndefined();
  });
});

describe('a tail', () => {
  const step = (rows: RecordRow[], skippedOffsets = 0) => ({
    rows,
    cursor: 'next',
    newOffsets: rows.length + skippedOffsets,
    skippedOffsets,
    unread: [],
  });

  test('keeps only its newest rows, and marks where it skipped', () => {
    let tail = NEW_TAIL;
    for (let turn = 1; turn <= 5; turn++) tail = tailAfter(tail, step(rowsFrom(turn * 1000 - 100, 100), 900));
    expect(tail).toMatchObject({ newOffsets: 5000, skippedOffsets: 4500 });
    expect(tail.rows).toHaveLength(MAX_TAIL_ROWS);
    expect(tail.rows.filter((row) => row.skippedOffsets).map(({ offset }) => offset)).toEqual([4900, 3900]);
  });

  test('shows an offset that comes again only once', () => {
    const tail = tailAfter(tailAfter(NEW_TAIL, step(rowsFrom(0, 2))), step(rowsFrom(0, 1)));
    expect(tail.rows.map(({ offset }) => offset)).toEqual([0, 1]);
  });
});

describe('a search', () => {
  const step = (rows: RecordRow[]) => ({ rows, cursor: 'next', doneOffsets: 1, totalOffsets: 2, unread: [] });

  test('sorts the hits of steps that overlap', () => {
    const search = searchAfter(searchAfter(NEW_SEARCH, step(rowsFrom(5, 2)), 'newer'), step(rowsFrom(1, 1)), 'newer');
    expect(search.hits.map(({ offset }) => offset)).toEqual([1, 5, 6]);
  });

  test('rests after each hundred hits, and holds a bounded number however often it is continued', () => {
    let search = NEW_SEARCH;
    const heldCounts = [];
    for (let run = 0; run < 7; run++) {
      while (goesOn(search)) search = searchAfter(search, step(rowsFrom(search.hitCount, 50)), 'older');
      heldCounts.push(search.hits.length);
      search = continued(search);
    }
    expect(heldCounts).toEqual([100, 200, 300, 400, 500, 100, 200]);
    expect(search.hitCount).toBe(700);
  });
});

describe('a draft of a record', () => {
  test.each([
    ['text', 'a\nb', true],
    ['hex', 'a\nb', false],
    ['hex', 'a\r\nb', true],
    ['text', '', false],
    ['base64', '\0'.repeat(5000), true],
  ])('starts as %s where its field would keep its bytes (%#)', (format, text, isMultiline) => {
    const draft = draftOf(utf8(text), isMultiline);
    const { encoding, data } = toSend(draft)!;
    expect([draft.format, canBeText(draft)]).toEqual([format, format === 'text']);
    expect(encoding === 'text' ? data : atob(data)).toBe(text);
  });

  test("rewrites a record's bytes for another format, but not what was typed", () => {
    const filled = draftOf(utf8('hi'), false);
    expect(inFormat(filled, 'hex').data).toBe('68 69');
    expect(toSend(inFormat(filled, 'null'))).toBeNull();
    expect(toSend(inFormat(edited(filled, '00ff'), 'hex'))).toEqual({ encoding: 'base64', data: 'AP8=' });
    expect(toSend(inFormat(edited(filled, '#'), 'base64'))).toBeUndefined();
  });
});

test("a redrive's plan adds up its preview, and leaves out a topic that had a problem in any step", () => {
  const step = (startCursor: string, problem: string | null) => ({
    cursor: null,
    doneOffsets: 0,
    totalOffsets: 0,
    startCursor,
    destinations: [
      { topic: 'orders', recordCount: 2, problem: null },
      { topic: 'payments', recordCount: 3, problem },
      { topic: null, recordCount: 1, problem: 'No origin.' },
    ],
  });
  const preview = previewAfter(previewAfter(undefined, step('first', 'It is gone.')), step('second', null));
  expect(planOf(preview)).toEqual({ confirmedTopics: ['orders'], recordCount: 4 });
  expect(preview.startCursor).toBe('first');
});
