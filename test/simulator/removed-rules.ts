import type { Patch } from './runner/bundle';

export interface RemovedRule {
  /** What the brokers do without it. */
  readonly mistake: string;
  readonly patches: readonly Patch[];
}

/** Safety rules that the simulator must miss when they are taken out. That shows that its faults and checks have teeth. */
export const REMOVED_RULES: Readonly<Record<string, RemovedRule>> = {
  'truncation-by-epoch': {
    mistake: 'a new follower truncates to its own high watermark',
    patches: [
      {
        file: 'src/replication/following/follower.ts',
        from: '    };\n    this.resume();\n  }',
        to: '    };\n    this.afterChange(log.truncateTo(log.highWatermark), () => this.resume());\n  }',
      },
    ],
  },
  'waiting-for-joiners': {
    mistake: "the high watermark doesn't wait for a replica that has been proposed for the ISR",
    patches: [
      {
        file: 'src/replication/isr-rules.ts',
        from: 'follower.isInIsr || follower.isJoining || follower.isClosingIn',
        to: 'follower.isInIsr || (follower.isClosingIn && !follower.isJoining)',
      },
    ],
  },
  'broker-epochs-of-joiners': {
    mistake: 'the controller admits a replica on the word of an earlier registration of its broker',
    patches: [{ file: 'src/controller/isr-changes.ts', from: ' && isRegistered(brokers, joiner)', to: '' }],
  },
  'controller-fencing': {
    mistake: "a controller's writes aren't conditional on its epoch",
    patches: [
      {
        file: 'src/controller/term.ts',
        from: "{ type: 'set', version: this.version, ...mark }",
        to: "...(this.writesMade === 1 ? [{ type: 'set', version: this.version, ...mark }] : [])",
      },
    ],
  },
  'reaching-the-epoch-start': {
    mistake: "a follower joins the ISR at a new leader's stale high watermark",
    patches: [{ file: 'src/replication/isr-rules.ts', from: ' && logEndOffset >= epochStartOffset', to: '' }],
  },
  'distrust-after-a-crash': {
    mistake: 'a replica that may have lost records stays electable',
    patches: [{ file: 'src/controller/partition-review.ts', from: 'lossy.has(id) || ', to: '' }],
  },
  'holding-the-watermark': {
    mistake: 'the high watermark moves on while the ISR is under its minimum',
    patches: [{ file: 'src/replication/isr-rules.ts', from: 'if (isUnderMinimumIsr) return current;', to: '' }],
  },
};
