import fs, { writeSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { beforeEach, expect, test, vi } from 'vitest';
import { stderrLogger } from '../../src/platform/logger';

// The logger imports the function by name, which a spy reaches only after a sync.
beforeEach(() => {
  const spy = vi.spyOn(fs, 'writeSync').mockReturnValue(0);
  syncBuiltinESMExports();
  return () => {
    spy.mockRestore();
    syncBuiltinESMExports();
  };
});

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
