import { stat } from 'node:fs/promises';
import type { Tls } from '../../ports/tls';
import { NodeTlsContext } from './node-tls-context';

async function stampOfFile(path: string): Promise<string> {
  try {
    const { ino, size, mtimeMs, ctimeMs } = await stat(path);
    return [path, ino, size, mtimeMs, ctimeMs].join(':');
  } catch {
    return `${path}:unreadable`;
  }
}

export const systemTls: Tls = {
  load: (options) => new NodeTlsContext(options),

  async stampOf({ keyStore, trustStore }) {
    const parts = [...(keyStore?.parts ?? []), ...(trustStore?.parts ?? [])];
    const stamps = await Promise.all(parts.flatMap((part) => ('path' in part ? [stampOfFile(part.path)] : [])));
    return stamps.join('\n');
  },
};
