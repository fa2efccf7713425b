import { nearestName } from '../base/settings/nearest-name';
import { quoted } from '../base/settings/quoted';
import { checkNames, checkText, checkWhole, invalidArgument } from '../client/arguments';
import { ErrorCode, type ErrorName } from '../protocol/error-codes';
import type { Fault, FaultOptions } from './api/faults';
import type { Calls } from './calls';
import { FAULTY_APIS, type Effect } from './faults/request-faults';

const ERROR_NAMES = Object.keys(ErrorCode).filter((name) => name !== 'NONE');

function checkName(caller: string, kind: string, given: unknown, names: readonly string[], example: string): string {
  const name = checkText(caller, kind, given);
  if (names.includes(name)) return name;
  const meant = nearestName(name, names);
  const advice = meant === undefined ? `Use Kafka's name for one, such as ${example}.` : `Did you mean ${meant}?`;
  throw invalidArgument(caller, `there is no ${kind} ${quoted(name)}. ${advice}`);
}

export function errorCodeOf(caller: string, error: unknown): number {
  return ErrorCode[checkName(caller, 'error', error, ERROR_NAMES, 'NOT_LEADER_OR_FOLLOWER') as ErrorName];
}

export async function plantFault(
  { call, waitOf }: Calls,
  { caller, brokerCount }: { readonly caller: string; readonly brokerCount: number },
  api: string,
  effect: Effect,
  options: FaultOptions,
): Promise<Fault> {
  checkName(caller, 'API', api, FAULTY_APIS, 'Produce');
  checkNames(caller, options, ['count', 'brokerId', 'clientId']);
  const { count = 1, brokerId, clientId } = options;
  checkWhole(caller, 'count', count, 1, Infinity);
  if (brokerId !== undefined) checkWhole(caller, 'brokerId', brokerId, 1, brokerCount);
  if (clientId !== undefined) checkText(caller, 'clientId', clientId);
  const id = await call('plantFault', { api, effect, count, brokerId, clientId });
  return {
    async waitForHits(waitOptions = {}) {
      const wait = waitOf('waitForHits', waitOptions, ['count']);
      const hits = checkWhole(
        'waitForHits',
        'count',
        waitOptions.count ?? 1,
        1,
        Math.min(count, Number.MAX_SAFE_INTEGER),
      );
      await call('waitForHits', { id, count: hits }, wait);
    },
    remove: () => call('removeFault', id),
  };
}
