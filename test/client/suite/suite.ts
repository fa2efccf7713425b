import { describe } from 'vitest';
import { stagedTest, type StagedTest, type Target } from './stage';

/** Each `*.part.ts` here exports its tests as `part`. */
const PARTS = import.meta.glob<{ part: (test: StagedTest) => void }>('./**/*.part.ts', { eager: true });

/** The client's behaviour, which is the same on Millrace and on Apache Kafka. */
export function clientSuite(target: () => Target) {
  const test = stagedTest(target);
  for (const [path, { part }] of Object.entries(PARTS)) {
    describe.concurrent(path.slice('./'.length, -'.part.ts'.length), () => part(test));
  }
}
