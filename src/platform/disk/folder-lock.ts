import { closeSync, openSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { uptime } from 'node:os';
import type { FolderLock } from '../../ports/disk';
import type { SystemCalls } from '../system-calls';

/** `.lock.<how it is held>.<process id>.<when that process started>.<nonce>` */
const CLAIM_NAME = /^\.lock\.(flock|pid)\.(\d+)\.(\d+)\.\w+$/;
const UNKNOWN_START = '0';
/** Uptime is coarse, and the wall clock gets corrected. */
const BOOT_TIME_SLACK_MS = 60_000;

/**
 * `flock` is exact, across containers too, but not every broker has it. So each also leaves a claim file, and then
 * looks for another's: of two that start at once, at least one sees the other. Claims are empty, to fit on a full disk.
 */
export function tryLockFolder(folder: string, systemCalls: SystemCalls | undefined): FolderLock | undefined {
  const descriptor = openSync(`${folder}/.lock`, 'a');
  const flock = systemCalls?.tryFlock(descriptor) ?? 'unsupported';
  const holding = flock === 'locked' ? 'flock' : 'pid';
  const nonce = Math.random().toString(36).slice(2);
  const ownClaim = `.lock.${holding}.${process.pid}.${startOfProcess(process.pid) ?? UNKNOWN_START}.${nonce}`;
  let released = false;
  const release = (): void => {
    if (released) return;
    released = true;
    try {
      rmSync(`${folder}/${ownClaim}`, { force: true });
    } catch {
      // On a disk that has failed the claim stays, and lapses with this process.
    }
    closeSync(descriptor);
  };
  try {
    if (flock !== 'busy') {
      closeSync(openSync(`${folder}/${ownClaim}`, 'wx'));
      if (!hasRival(folder, ownClaim, flock === 'locked')) return { release };
    }
  } catch (error) {
    release();
    throw error;
  }
  release();
  return undefined;
}

function hasRival(folder: string, ownClaim: string, holdsFlock: boolean): boolean {
  for (const name of readdirSync(folder)) {
    const [, holding, pid, start] = CLAIM_NAME.exec(name) ?? [];
    if (start === undefined || name === ownClaim) continue;
    const path = `${folder}/${name}`;
    const lostItsFlock = holdsFlock && holding === 'flock';
    if (!lostItsFlock && isRunning(Number(pid), start) && !predatesBoot(path)) return true;
    rmSync(path, { force: true });
  }
  return false;
}

/** Process ids are reused, so where the system tells when a process started, that must match too. */
function isRunning(pid: number, start: string): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
  return start === UNKNOWN_START || startOfProcess(pid) === start;
}

/** In clock ticks since boot. Undefined without `/proc`, and for a process that has ended but isn't reaped yet. */
function startOfProcess(pid: number): string | undefined {
  try {
    const status = readFileSync(`/proc/${pid}/stat`, 'latin1');
    const fields = status.slice(status.lastIndexOf(')') + 2).split(' ');
    return fields[0] === 'Z' ? undefined : fields[19];
  } catch {
    return undefined;
  }
}

function predatesBoot(path: string): boolean {
  const madeMs = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return madeMs < Date.now() - uptime() * 1000 - BOOT_TIME_SLACK_MS;
}
