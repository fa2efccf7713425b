import { writeSync } from 'node:fs';
import { afterAll, beforeEach, expect, test, vi } from 'vitest';

vi.mock('node:fs', () => ({ writeSync: vi.fn() }));
// Test files share their modules, and no other may get this logger.
vi.resetModules();
const { stderrLogger } = await import('../../src/platform/logger');
afterAll(() => void vi.resetModules());
beforeEach(() => void vi.mocked(writeSync).mockClear());

const withoutTime = () => vi.mocked(writeSync).mock.calls.map(([, line]) => line.replace(/^\S+Z /, ''));

test('an entry is one line on stderr, with its fields by name', () => {
  stderrLogger('info').warn('Cut a log', { topic: 'orders', bytes: 3, reason: 'torn tail', absent: undefined });
  expect(vi.mocked(writeSync).mock.calls[0]![0]).toBe(2);
  expect(withoutTime()).toEqual(['WARN  Cut a log topic=orders bytes=3 reason="torn tail"\n']);
});

test("a client's text can't start a line, forge a field or steer the terminal", () => {
  stderrLogger('info').info('Joined', { clientId: 'a\nERROR x=" \x1b[2J\x9b\u2028\u202e' });
  expect(withoutTime()).toEqual([String.raw`INFO  Joined clientId="a\nERROR x=\" \u001b[2J\u009b\u2028\u202e"` + '\n']);
});

test('a long field is cut', () => {
  stderrLogger('info').info('Joined', { clientId: 'x'.repeat(32_767) });
  expect(withoutTime()[0]!.length).toBeLessThan(2100);
});

test('as JSON, an entry is one line whose fields keep their types and leave the heading alone', () => {
  const clientId = 'a\n{"level":"ERROR"}\x1b[2J\u2028\u202e\ud800';
  const fields = { clientId, bytes: 3, isClean: false, waitMs: Infinity, level: 'x', absent: undefined };
  stderrLogger('info', 'json').warn('Cut a log', { ...fields, long: 'x'.repeat(9000) });
  const line = vi.mocked(writeSync).mock.calls[0]![1];
  expect(line).toMatch(/^[ -~…]+\n$/);
  expect(JSON.parse(line)).toEqual({
    ...fields,
    time: expect.stringMatching(/Z$/),
    level: 'WARN',
    message: 'Cut a log',
    _level: 'x',
    waitMs: 'Infinity',
    long: `${'x'.repeat(2000)}…`,
  });
});
