/** By the marks that Jest's two kinds, Vitest's and Sinon's leave on the function. */
export function areTimersFake(): boolean {
  return Object.hasOwn(setTimeout, 'clock') || Object.hasOwn(setTimeout, '_isMockFunction');
}

export const FAKE_TIMERS_PROBLEM = 'fake timers would freeze the brokers. Start the cluster with worker: true.';
