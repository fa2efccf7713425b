import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { bundle, CLI_ENTRIES } from '../../../scripts/bundle';
import { CONSOLE_ASSETS } from '../../../scripts/bundle-console';
import { BrokerProcess, type Settings } from './broker-process';
import { CACHE_FOLDER } from './cache';
import { Program } from './program';

const BUNDLED_FOR_THE_RUN = 'MILLRACE_BUNDLED_COMMAND';

let bundled: Promise<string> | undefined;

/** Builds the command from today's source. Another process may be running the last build, hence the renames. */
async function bundleCommand(): Promise<string> {
  const folder = join(CACHE_FOLDER, 'millrace');
  await mkdir(folder, { recursive: true });
  const draft = await mkdtemp(`${folder}-draft-`);
  try {
    await bundle(draft);
    const files = ['package.json', ...CONSOLE_ASSETS, ...Object.keys(CLI_ENTRIES).map((name) => `${name}.js`)];
    for (const file of files) await rename(join(draft, file), join(folder, file));
    return join(folder, 'cli.js');
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

/** Vitest's global setup, which spares each test file its own build. */
export async function setup(): Promise<void> {
  process.env[BUNDLED_FOR_THE_RUN] = await millraceCommand();
}

/** The script behind `millrace`. */
export async function millraceCommand(): Promise<string> {
  return process.env[BUNDLED_FOR_THE_RUN] ?? (bundled ??= bundleCommand());
}

/** `millrace start` under plain Node, as broker 1 unless `node.id` is set. A function is given the usual listener. */
export async function startMillrace(
  settings: Settings | ((listener: string) => Settings) = {},
  nodeFlags: readonly string[] = [],
): Promise<BrokerProcess> {
  const command = await millraceCommand();
  return BrokerProcess.launch({
    settings: typeof settings === 'function' ? settings : () => settings,
    spawn: (settingsFile) => new Program(process.execPath, [...nodeFlags, command, 'start', settingsFile]),
  });
}

/** As `startMillrace`, behind a command that ends by becoming the broker, such as `nsenter`. */
export async function startMillraceThrough(
  [wrapper, ...flags]: readonly [string, ...string[]],
  settings: Settings = {},
): Promise<BrokerProcess> {
  const command = await millraceCommand();
  return BrokerProcess.launch({
    settings: () => settings,
    spawn: (settingsFile) => new Program(wrapper, [...flags, process.execPath, command, 'start', settingsFile]),
  });
}
