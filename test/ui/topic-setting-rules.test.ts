import { expect, test } from 'vitest';
import { dataLossOf } from '../../src/ui/api/data-loss';
import { fromHumanUnits, inHumanUnits } from '../../src/ui/api/setting-units';
import { withoutMarkup } from '../../src/ui/topics/topic-settings';

test.each([
  ['retention.ms', '604800000', '7 days'],
  ['retention.ms', '5400000', '1.5 hours'],
  ['retention.ms', '-1', 'no limit'],
  ['retention.ms', '0', '0 ms'],
  ['segment.ms', '60000', '1 minute'],
  ['flush.ms', '9223372036854775807', 'no limit'],
  ['local.retention.bytes', '-2', 'as retention.bytes'],
  ['segment.bytes', '1073741824', '1 GiB'],
  ['max.message.bytes', '1048588', 'about 1 MiB'],
  ['flush.messages', '1000', undefined],
  ['retention.ms', null, undefined],
])('%s of %s reads as %s', (name, value, words) => {
  expect(inHumanUnits(name, value)).toBe(words);
});

test.each([
  ['retention.ms', '7d', '604800000'],
  ['retention.ms', ' 1.5 Hours ', '5400000'],
  ['retention.ms', '-1', '-1'],
  ['flush.ms', '9223372036854775806', '9223372036854775806'],
  ['retention.bytes', '8388607 TiB', '9223370937343148032'],
  ['cleanup.policy', ' compact ', 'compact'],
])('%s typed as "%s" is sent as %s', (name, typed, value) => {
  expect(fromHumanUnits(name, typed)).toEqual({ value });
});

test.each(['', '7 m', '2 GiB', '1.5', '-1 d', '1e3'])('a duration typed as "%s" is not guessed at', (typed) => {
  expect(fromHumanUnits('retention.ms', typed)).toEqual({ problem: expect.stringContaining('7 d') });
});

const USUAL = {
  'cleanup.policy': 'delete',
  'retention.ms': '604800000',
  'retention.bytes': '-1',
  'delete.retention.ms': '86400000',
  'unclean.leader.election.enable': 'false',
};
const COMPACTED = { 'cleanup.policy': 'compact' };
const TIERED = { 'remote.storage.enable': 'true', 'remote.log.delete.on.disable': 'true' };

test.each<[string, string | null, Record<string, string>, string[]]>([
  ['retention.ms', '3600000', {}, ['older than 1 hour']],
  ['retention.ms', '604800000', {}, []],
  ['retention.ms', '-1', {}, []],
  ['retention.ms', '9223372036854775805', { 'retention.ms': '9223372036854775806' }, ['older than']],
  ['retention.ms', '999999999999', { 'retention.ms': '-1' }, ['older than']],
  ['retention.ms', null, {}, ["older than the brokers' default"]],
  ['retention.ms', '1', COMPACTED, []],
  ['retention.bytes', '1048576', {}, ['down to 1 MiB']],
  ['cleanup.policy', 'compact', {}, ['latest record of each key']],
  ['cleanup.policy', 'compact, delete', COMPACTED, ['older than 7 days']],
  ['cleanup.policy', 'delete', { ...COMPACTED, 'retention.ms': '-1' }, []],
  ['cleanup.policy', 'compact', { 'cleanup.policy': 'compact,delete' }, []],
  ['cleanup.policy', null, { 'cleanup.policy': '' }, ['older than 7 days', 'latest record']],
  ['delete.retention.ms', '0', COMPACTED, ['Tombstones']],
  ['delete.retention.ms', '0', {}, []],
  ['unclean.leader.election.enable', 'TRUE', {}, ['out of sync']],
  ['unclean.leader.election.enable', 'false', {}, []],
  ['remote.storage.enable', 'false', TIERED, ['remote storage']],
  ['segment.ms', '1', {}, []],
])('%s going to %s, beside %j, warns of %j', (name, value, others, warnings) => {
  const settings = Object.entries({ ...USUAL, ...others }).map(([name, value]) => ({ name, value }));
  expect(dataLossOf(settings, name, value)).toEqual(warnings.map((words) => expect.stringContaining(words)));
});

test('documentation loses its tags, and keeps what only looks like one', () => {
  const written = 'Use <code>-1</code>.<p>See <a href="#x">this</a> if 1 < n and n > 0, or give <partition>:<broker>.';
  expect(withoutMarkup(written)).toBe('Use -1. See this if 1 < n and n > 0, or give <partition>:<broker>.');
});
