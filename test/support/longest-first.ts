import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** Far longer than their size suggests. */
const LONG_FILES = [
  'test/simulator/simulator.test.ts',
  'test/client/suite-on-millrace.test.ts',
  'test/crash/kill.test.ts',
  'test/fuzz/fuzz.test.ts',
  // Those that keep a core busy take turns with those that mostly wait.
  'test/interop/own-client/suite-on-kafka.test.ts',
  'test/interop/streams/streams.test.ts',
  'test/interop/own-streams/faults.test.ts',
  'test/interop/tools/on-millrace.test.ts',
  'test/interop/transactions/bank/one-broker.test.ts',
  'test/interop/zookeeper/ensemble.test.ts',
  'test/interop/tools/on-kafka.test.ts',
  'test/interop/security/failover.test.ts',
  'test/interop/own-client/producer-failover.test.ts',
  'test/interop/console/incident.test.ts',
  'test/interop/scaling/guide.test.ts',
  'test/interop/cluster/outages.test.ts',
  'test/interop/differential/cluster.test.ts',
];

/** In a fresh clone Vitest starts the largest files first, so a run would end with these, and with idle cores. */
export class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const long = LONG_FILES.flatMap((path) => files.filter(({ moduleId }) => moduleId.endsWith(`/${path}`)));
    return [...long, ...(await super.sort(files)).filter((file) => !long.includes(file))];
  }
}
