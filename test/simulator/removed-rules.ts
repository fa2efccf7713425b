import type { Work } from './plan';
import type { Patch } from './runner/bundle';
import type { Check } from './world/verdict';

interface RemovedRule {
  /** One of these must fail. An error or a hang wouldn't show that the simulator sees the harm itself. */
  readonly breaks: readonly Check[];
  /** Seeds without this work never meet the rule, so the test spares them. */
  readonly needs: readonly Work[];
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
    needs: ['plain'],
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
    needs: ['plain'],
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
    needs: ['plain'],
    patches: [{ file: 'src/controller/partitions/isr-changes.ts', from: ' && isRegistered(brokers, joiner)', to: '' }],
  },
  // Without it, a controller's writes aren't conditional on its epoch.
  'controller-fencing': {
    breaks: ['epochs never go back', 'one leader per epoch'],
    needs: ['plain'],
    patches: [
      {
        file: 'src/controller/term.ts',
        from: "{ type: 'set', version: this.version, ...mark }",
        to: "{ type: 'set', ...mark }",
      },
    ],
  },
  // Without it, a follower joins the ISR at a new leader's stale high watermark.
  'reaching-the-epoch-start': {
    breaks: LOST_RECORDS,
    needs: ['plain'],
    patches: [
      { file: 'src/replication/isr-rules.ts', from: ' && logEndOffset >= epochStartOffset', to: '' },
      // Meant to keep an ISR from flapping, this makes up for the rule nearly always.
      { file: 'src/replication/replica-set.ts', from: ' && !this.isLagging(follower)', to: '' },
    ],
  },
  // Without it, a replica that may have lost records stays electable.
  'distrust-after-a-crash': {
    breaks: LOST_RECORDS,
    needs: ['plain'],
    patches: [{ file: 'src/controller/partitions/partition-review.ts', from: 'lossy.has(id) || ', to: '' }],
  },
  // Without it, the high watermark moves on while the ISR is under its minimum.
  'holding-the-watermark': {
    breaks: LOST_RECORDS,
    needs: ['plain'],
    patches: [{ file: 'src/replication/isr-rules.ts', from: 'if (isUnderMinimumIsr) return current;', to: '' }],
  },
  // Without it, a retry is written again.
  'recognising-retries': {
    breaks: ['no write is doubled or reordered'],
    needs: ['plain'],
    patches: [
      { file: 'src/storage/producer-states.ts', from: 'return firstAnswer(written);', to: 'return undefined;' },
    ],
  },
  // Without it, a new leader gives its stale high watermark as the end offset.
  'withholding-a-stale-end': {
    breaks: ['end offsets never go back'],
    needs: ['plain'],
    patches: [{ file: 'src/broker/handlers/list-offsets.ts', from: '!leader.isWatermarkCurrent', to: 'false' }],
  },
  // Without it, consumers are sent records that may yet be dropped.
  'reading-below-the-watermark': {
    breaks: ['consumers see the log as it is'],
    needs: ['plain'],
    patches: [{ file: 'src/broker/fetch/consumer-fetch.ts', from: "'high-watermark'", to: "'log-end'" }],
  },
  // Without it, a new coordinator loads its log only up to its stale high watermark.
  'loading-to-the-log-end': {
    breaks: ['no acknowledged commit is lost'],
    needs: ['plain'],
    patches: [
      { file: 'src/broker/leader-log.ts', from: 'this.leader.log.logEndOffset', to: 'this.leader.log.highWatermark' },
      { file: 'src/broker/leader-log.ts', from: "'log-end'", to: "'high-watermark'" },
    ],
  },
  // Without it, a successor may lead in its predecessor's epoch.
  'a-new-epoch-for-each-leader': {
    breaks: ['one leader per epoch'],
    needs: ['plain'],
    patches: [
      { file: 'src/controller/partitions/partition-review.ts', from: 'after.leader !== before.leader || ', to: '' },
    ],
  },
  // Without it, a late write can follow its transaction's marker.
  'verifying-transactional-writes': {
    breaks: [
      'no transaction is left hanging',
      'transactions are atomic',
      'read_committed shows just what was committed',
    ],
    needs: ['transactions'],
    patches: [
      {
        file: 'src/broker/transactions/write-gate.ts',
        from: 'applicant.speaksVersion2 || this.parts.verifiesOlderProtocol()',
        to: 'applicant.speaksVersion2',
      },
    ],
  },
  // Without it, what a zombie left open is committed.
  'aborting-at-a-new-producer': {
    breaks: ['transactions are atomic', 'read_committed shows just what was committed'],
    needs: ['transactions'],
    patches: [
      {
        file: 'src/coordinator/transaction/init-producer.ts',
        from: 'preparedWithBump(transaction, false, nowMs)',
        to: 'preparedWithBump(transaction, true, nowMs)',
      },
    ],
  },
  // Without it, a read_committed consumer is sent records whose fate is open.
  'reading-below-the-stable-offset': {
    breaks: ['read_committed shows just what was committed'],
    needs: ['transactions'],
    patches: [
      {
        file: 'src/storage/log-reader.ts',
        from: 'this.readBelow(state.stableByte,',
        to: 'this.readBelow(state.committed.byte,',
      },
    ],
  },
  // Without it, the cleaner takes aborted records for committed.
  'cleaning-by-the-abort-index': {
    breaks: ['markers outlive their records', 'every replica has the latest value of each key'],
    needs: ['transactions', 'compaction'],
    patches: [
      {
        file: 'src/storage/compaction/abort-window.ts',
        from: 'if (!isTransactional(buffer, at)) return false;',
        to: 'if (isTransactional(buffer, at) || true) return false;',
      },
    ],
  },
  // Without it, a tombstone or a marker goes while a replica is away.
  'waiting-for-every-replica': {
    breaks: [
      'every replica has the latest value of each key',
      'markers outlive their records',
      'no transaction is left hanging',
    ],
    needs: ['compaction'],
    patches: [
      {
        file: 'src/storage/compaction/plan.ts',
        from: 'Math.min(replicasCleanedOffset, cleanedOffset)',
        to: 'cleanedOffset',
      },
    ],
  },
  // Without it, a tombstone goes at its second cleaning, however soon that is.
  'delete-horizons': {
    breaks: ['tombstones stay for their time'],
    needs: ['compaction'],
    patches: [{ file: 'src/storage/compaction/sifter.ts', from: ' + config.deleteRetentionMs', to: '' }],
  },
  // Without it, a member is given a partition that another still reads.
  'revoking-before-assigning': {
    breaks: ['one owner per partition'],
    needs: ['groups'],
    patches: [
      {
        file: 'src/coordinator/consumer-group/reconciliation.ts',
        from: 'filtered(target, (topicId, partition) => group.isFreeFor(member, topicId, partition))',
        to: 'target',
      },
    ],
  },
};
