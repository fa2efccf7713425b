import type { Check } from '../world/verdict';
import type { World } from '../world/world';
import type { ClusterHistory } from './cluster-history';
import { describeState } from './partition-history';

/** For each step of the recovery, in virtual time. */
const PROGRESS_LIMIT_MS = 60_000;

/** Waits until nothing is outstanding, and fails the simulation if that takes too long. */
export async function demandProgress(world: World, check: Check, outstanding: () => readonly string[]) {
  if (await world.timeline.until(() => outstanding().length === 0, PROGRESS_LIMIT_MS)) return;
  world.verdict.fail(check, `After ${PROGRESS_LIMIT_MS} ms: ${outstanding().join('; ')}`);
}

/** What keeps the cluster from being whole. */
export function unhealedParts({ machines }: World, { image, partitions }: ClusterHistory) {
  const absent = machines.filter(({ id, isServing }) => !isServing || !image?.brokers.has(id));
  return [
    ...absent.map(({ name }) => `${name} isn't serving`),
    ...(image?.brokers.has(image.controllerId) ? [] : ['there is no controller']),
    ...partitions.filter(({ isWhole }) => !isWhole).map(({ name, state }) => `${name} has ${describeState(state)}`),
    ...[...(image?.deletions.values() ?? [])].map(({ name }) => `${name} is still being deleted`),
  ];
}
