import type { Patch } from './runner/bundle';
import type { Check } from './world/verdict';

export interface RemovedRule {
  /** One of these must fail. An error or a hang wouldn't show that the simulator sees the harm itself. */
  readonly breaks: readonly Check[];
  readonly patches: readonly Patch[];
}

const LOST_RECORDS: Check[] = [
  'in-sync and eligible replicas hold what was committed',
  'committed records never change',
];

/** The simulator must fail when any of these rules is taken out. That tests its faults and its checks. */
export const REMOVED_RULES: Readonly<Record<string, RemovedRule>> = {
  // Without it, a new follower truncates to its own high watermark.
  'truncation-by-epoch': {
    breaks: LOST_RECORDS,
    patches: [
      {
        file: 'src/replication/following/follower.ts',
        from: '    };\n    this.resume();\n  }',
        to: '    };\n    this.afterChange(log.truncateTo(log.highWatermark), () => this.resume());\n  }',
      },
    ],
  },
  // Without it, the high watermark doesn't wait for a replica that has been proposed for the ISR.
  'waiting-for-joiners': {
    breaks: LOST_RECORDS,
    patches: [
      {
        file: 'src/replication/isr-rules.ts',
        from: 'follower.isInIsr || follower.isJoining || follower.isClosingIn',
        to: 'follower.isInIsr || (follower.isClosingIn && !follower.isJoining)',
      },
    ],
  },
  // Without it, the controller admits a replica on the word of an earlier registration of its broker.
  'broker-epochs-of-joiners': {
    breaks: LOST_RECORDS,
    patches: [{ file: 'src/controller/isr-changes.ts', from: ' && isRegistered(brokers, joiner)', to: '' }],
  },
  // Without it, a controller's writes aren't conditional on its epoch.
  'controller-fencing': {
    breaks: ['epochs never go back', 'one leader per epoch'],
    patches: [
      {
        file: 'src/controller/term.ts',
        from: "{ type: 'set', version: this.version, ...mark }",
        to: "...(this.writesMade === 1 ? [{ type: 'set', version: this.version, ...mark }] : [])",
      },
    ],
  },
  // Without it, a follower joins the ISR at a new leader's stale high watermark.
  'reaching-the-epoch-start': {
    breaks: LOST_RECORDS,
    patches: [
      { file: 'src/replication/isr-rules.ts', from: ' && logEndOffset >= epochStartOffset', to: '' },
      // Meant to keep an ISR from flapping, this makes up for the rule nearly always.
      { file: 'src/replication/replica-set.ts', from: ' && !this.isLagging(follower)', to: '' },
    ],
  },
  // Without it, a replica that may have lost records stays electable.
  'distrust-after-a-crash': {
    breaks: LOST_RECORDS,
    patches: [{ file: 'src/controller/partition-review.ts', from: 'lossy.has(id) || ', to: '' }],
  },
  // Without it, the high watermark moves on while the ISR is under its minimum.
  'holding-the-watermark': {
    breaks: LOST_RECORDS,
    patches: [{ file: 'src/replication/isr-rules.ts', from: 'if (isUnderMinimumIsr) return current;', to: '' }],
  },
};
