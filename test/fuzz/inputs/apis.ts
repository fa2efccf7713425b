import { readdirSync } from 'node:fs';
import type { Api } from '../../../src/protocol/schema/api';

const modulesIn = (folder: string) => readdirSync(`src/protocol/${folder}`).map((name) => name.replace(/\.ts$/, ''));
const isApi = (value: unknown): value is Api => typeof (value as Partial<Api> | undefined)?.codec === 'function';

/** Kafka's and the brokers' own, found in their folders so that a new one can't be missed. The bundler follows the patterns. */
export async function everyApi() {
  const modules: object[] = await Promise.all([
    ...modulesIn('apis').map((name) => import(`../../../src/protocol/apis/${name}.ts`)),
    ...modulesIn('internal').map((name) => import(`../../../src/protocol/internal/${name}.ts`)),
  ]);
  return modules.flatMap((exports) => Object.values(exports).filter(isApi)).sort((left, right) => left.key - right.key);
}
