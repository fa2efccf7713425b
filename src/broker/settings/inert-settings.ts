import type { Setting } from '../../base/settings/setting-table';
import { ratio, type SettingType } from '../../base/settings/setting-types';
import { int, long, short } from '../../base/settings/whole-numbers';

function inert(type: SettingType<number>): Setting {
  return { type, default: null, description: 'Tunes a part of Kafka that Millrace lacks, so it has no effect.' };
}

/**
 * The numbers that Kafka lets change on a running broker, for parts that Millrace lacks. None of them turns a part on or
 * lets anyone in. They are stored and described, so that a script which sets them carries on.
 */
export const INERT_SETTINGS: Readonly<Record<string, Setting>> = {
  'background.threads': inert(int({ min: 1 })),
  'log.cleaner.io.buffer.load.factor': inert(ratio),
  'log.cleaner.io.buffer.size': inert(int({ min: 0 })),
  'log.cleaner.threads': inert(int({ min: 1 })),
  'num.io.threads': inert(int({ min: 1 })),
  'num.network.threads': inert(int({ min: 1 })),
  'num.recovery.threads.per.data.dir': inert(int({ min: 1 })),
  'num.replica.fetchers': inert(int({ min: 1 })),
  'remote.fetch.max.wait.ms': inert(int({ min: 1 })),
  'remote.list.offsets.request.timeout.ms': inert(long({ min: 1 })),
  'remote.log.index.file.cache.total.size.bytes': inert(long({ min: 1 })),
  'remote.log.manager.copier.thread.pool.size': inert(int({ min: 1 })),
  'remote.log.manager.copy.max.bytes.per.second': inert(long({ min: 1 })),
  'remote.log.manager.expiration.thread.pool.size': inert(int({ min: 1 })),
  'remote.log.manager.fetch.max.bytes.per.second': inert(long({ min: 1 })),
  'remote.log.manager.follower.thread.pool.size': inert(int({ min: 1 })),
  'remote.log.reader.threads': inert(int({ min: 1 })),
  'replica.alter.log.dirs.io.max.bytes.per.second': inert(long({ min: 0 })),
  'sasl.kerberos.min.time.before.relogin': inert(long()),
  'sasl.kerberos.ticket.renew.jitter': inert(ratio),
  'sasl.kerberos.ticket.renew.window.factor': inert(ratio),
  'sasl.login.refresh.buffer.seconds': inert(short()),
  'sasl.login.refresh.min.period.seconds': inert(short()),
  'sasl.login.refresh.window.jitter': inert(ratio),
};
