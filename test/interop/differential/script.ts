import type { Api } from '../../../src/protocol/schema/api';
import { versionsOf } from '../../support/all-apis';
import { Session } from './session';

/** Requests to send to each broker in turn. It runs once for each of `versions` of its API. */
interface Script {
  readonly name: string;
  readonly api: Api;
  readonly versions: readonly number[];
  run(session: Session): Promise<void>;
}

export function inEveryVersion(api: Api, name: string, run: Script['run']): Script {
  return inVersions(api, versionsOf(api), name, run);
}

export function inVersionsSince(api: Api, minVersion: number, name: string, run: Script['run']): Script {
  return inVersions(api, versionsOf({ minVersion, maxVersion: api.maxVersion }), name, run);
}

export function inLatestVersion(api: Api, name: string, run: Script['run']): Script {
  return inVersions(api, [api.maxVersion], name, run);
}

export function inVersions(api: Api, versions: readonly number[], name: string, run: Script['run']): Script {
  return { name: `${api.name}: ${name}`, api, versions, run };
}

export async function play(script: Script, version: number, port: number, scope: string): Promise<Session> {
  const session = new Session(port, scope, script.api, version);
  try {
    await script.run(session);
    return session;
  } finally {
    await session.close();
  }
}
