import { MillraceError } from '../base/millrace-error';
import type { SettingEntry } from '../base/settings/setting-table';
import { isObject } from '../client/arguments';
import { ClientError } from '../client/client-error';
import { harmlessLogger } from '../client/harmless-logger';
import { stderrLogger } from '../platform/logger';
import { nodeClientHost } from '../platform/node-client-host';
import type { ClientHost } from '../ports/host';
import { loggerOption, propertiesFileOption } from './common-options';

export function surroundingsOf(caller: string, options: unknown): [fromFile: SettingEntry[], host: ClientHost] {
  const { logger, propertiesFile } = isObject(options) ? options : {};
  try {
    return [
      propertiesFileOption(caller, propertiesFile),
      nodeClientHost(harmlessLogger(loggerOption(caller, logger) ?? stderrLogger('warn'))),
    ];
  } catch (error) {
    throw error instanceof MillraceError
      ? new ClientError('INVALID_SETTING', error.message, { cause: error.cause })
      : error;
  }
}
