import { createHook } from 'node:async_hooks';
import { readdirSync } from 'node:fs';

const HANDLE_TYPES = /^(TCP(SERVER)?WRAP|Timeout|WORKER|MESSAGEPORT|FILEHANDLE)$/;
/** Node reports a handle's end a few turns late, and some only once they are collected. */
const SETTLING_TURNS = 20;

const descriptorCount = () => readdirSync('/dev/fd').length;

export async function collectGarbage() {
  for (let turn = 0; turn < SETTLING_TURNS; turn++) {
    gc!();
    await new Promise(setImmediate);
  }
}

/** The result lists what has been opened since and is still open, even if it doesn't keep the process alive. Needs `--expose-gc`. */
export function watchHandles() {
  const open = new Map<number, string>();
  const descriptorsBefore = descriptorCount();
  createHook({
    init: (id, type) => void (HANDLE_TYPES.test(type) && open.set(id, type)),
    destroy: (id) => void open.delete(id),
  }).enable();
  return async () => {
    await collectGarbage();
    return [...open.values(), ...Array<string>(Math.max(0, descriptorCount() - descriptorsBefore)).fill('descriptor')];
  };
}
