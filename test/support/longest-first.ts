import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** Far longer than their size suggests. */
const LONG_FILES = [
  'test/simulator/simulator.test.ts',
  'test/client/suite-on-millrace.test.ts',
  'test/crash/kill.test.ts',
  'test/fuzz/fuzz.test.ts',
  'test/interop/own-client/suite-on-kafka.test.ts',
  'test/interop/tools/on-millrace.test.ts',
  'test/interop/tools/on-kafka.test.ts',
  'test/interop/console/incident.test.ts',
];

/** In a fresh clone Vitest starts the largest files first, so a run would end with these, and with idle cores. */
export class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const long = LONG_FILES.flatMap((path) => files.filter(({ moduleId }) => moduleId.endsWith(`/${path}`)));
    return [...long, ...(await super.sort(files)).filter((file) => !long.includes(file))];
  }
}
