import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect } from 'vitest';
import { parseProperties } from '../../src/base/properties';
import { readBrokerSettings } from '../../src/broker/settings/read-broker-settings';
import { recordingLogger } from '../support/recording-logger';

export const SINGLE_NODE = readFileSync(new URL('single-node.properties', import.meta.url), 'utf8');

/** Reads these lines as a server.properties, on a machine named box. */
export function read(...lines: string[]) {
  const logger = recordingLogger();
  const entries = parseProperties(Buffer.from(lines.join('\n')), 'server.properties').map(({ line, ...property }) => ({
    ...property,
    origin: `server.properties:${line}`,
  }));
  const absolutePath = (path: string) => posix.resolve('/cwd', path);
  return {
    settings: readBrokerSettings(entries, { logger, machineName: 'box', absolutePath }),
    logged: logger.entries,
  };
}

export const failure = (code: string, message: string) =>
  expect.objectContaining({ code, message: expect.stringContaining(message) });
export const endpoint = (listenerName: string, host: string, port: number) => ({ listenerName, host, port });
