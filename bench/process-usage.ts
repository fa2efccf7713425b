import { readFileSync, writeFileSync } from 'node:fs';

// Linux reports these ticks to programs whatever rate the kernel runs at.
const TICKS_PER_SECOND = 100;

/** User and system time of all its threads, ended ones included. */
export function cpuSecondsOf(pid: number): number {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const fieldsAfterName = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return (Number(fieldsAfterName[11]) + Number(fieldsAfterName[12])) / TICKS_PER_SECOND;
}

/** In MB of a million bytes. */
export function residentMbOf(pid: number, kind: 'now' | 'peak' | 'anonymous'): number {
  const field = { now: 'VmRSS', peak: 'VmHWM', anonymous: 'RssAnon' }[kind];
  const kibibytes = new RegExp(`${field}:\\s+(\\d+) kB`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1];
  if (kibibytes === undefined) throw new Error(`This kernel reports no ${field} in /proc/${pid}/status.`);
  return (Number(kibibytes) * 1024) / 1e6;
}

/** Its peak starts again from what is resident now. */
export function forgetPeakMemoryOf(pid: number): void {
  writeFileSync(`/proc/${pid}/clear_refs`, '5');
}

export function bytesWrittenToDiskBy(pid: number): number {
  const bytes = /^write_bytes: (\d+)/m.exec(readFileSync(`/proc/${pid}/io`, 'utf8'))?.[1];
  if (bytes === undefined) throw new Error(`This kernel reports no write_bytes in /proc/${pid}/io.`);
  return Number(bytes);
}
