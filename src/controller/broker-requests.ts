import type { Uuid } from '../base/uuid';
import type { BrokerIdentity, IsrOutcome, IsrProposal, ReplicaReport } from '../metadata/replica-control';
import { ErrorCode } from '../protocol/error-codes';
import type { ClusterKeeper } from './cluster-keeper';
import { refusal, type Refusal } from './controller-api';
import {
  isCurrentReport,
  isLeaderless,
  isRegistered,
  planIsrChanges,
  planReports,
  type Sent,
} from './partitions/isr-changes';
import { confirmedDeletions, type Confirmation } from './topics/topic-deletion';
import { mayBeStored, type WorkQueue } from './work-queue';

const NOT_REGISTERED = refusal(ErrorCode.STALE_BROKER_EPOCH, "That isn't the broker's present registration.");

type AddToBatch<Item, Outcome> = (items: readonly Item[]) => Promise<Outcome[]>;

/** What brokers ask on their own account. Calls of one kind that wait together share a write, ahead of admin work. */
export class BrokerRequests {
  private readonly stops: AddToBatch<BrokerIdentity, Refusal | undefined>;
  private readonly reports: AddToBatch<Sent<ReplicaReport>, undefined>;
  private readonly proposals: AddToBatch<Sent<IsrProposal>, IsrOutcome>;
  private readonly confirmations: AddToBatch<Confirmation, Refusal | undefined>;

  constructor(
    private readonly keeper: ClusterKeeper,
    work: WorkQueue,
  ) {
    this.stops = work.batch(
      (brokers) => this.stop(brokers),
      (why) => why,
    );
    this.reports = work.batch(
      (reports) => this.hear(reports),
      () => undefined,
    );
    this.proposals = work.batch(
      (proposals) => keeper.commit(planIsrChanges(keeper.state, proposals)),
      (why): IsrOutcome => (mayBeStored(why) ? 'unknown' : 'refused'),
    );
    this.confirmations = work.batch<Confirmation, Refusal | undefined>(
      (items) =>
        keeper.commit({ outcome: items.map(() => undefined), delta: confirmedDeletions(keeper.state.image, items) }),
      (why) => why,
    );
  }

  async prepareStop(broker: BrokerIdentity): Promise<Refusal | undefined> {
    return (await this.stops([broker]))[0];
  }

  async reportReplicas(sender: BrokerIdentity, reports: readonly ReplicaReport[]): Promise<void> {
    await this.reports(reports.map((item) => ({ sender, item })));
  }

  alterIsrs(sender: BrokerIdentity, proposals: readonly IsrProposal[]): Promise<IsrOutcome[]> {
    return this.proposals(proposals.map((item) => ({ sender, item })));
  }

  async confirmDeletion(brokerId: number, topicId: Uuid): Promise<Refusal | undefined> {
    return (await this.confirmations([{ brokerId, topicId }]))[0];
  }

  private async stop(brokers: readonly BrokerIdentity[]): Promise<(Refusal | undefined)[]> {
    const { keeper } = this;
    const outcomes = brokers.map((broker) => {
      if (!isRegistered(keeper.state.image.brokers, broker)) return NOT_REGISTERED;
      keeper.stopRequests.set(broker.id, broker.epoch);
      return undefined;
    });
    await keeper.followBrokers();
    return outcomes;
  }

  private async hear(reports: readonly Sent<ReplicaReport>[]): Promise<undefined[]> {
    const { state, surveys } = this.keeper;
    const current = reports.filter((report) => isCurrentReport(state.image, report));
    for (const { sender, item } of current) {
      if (item.logEnd !== null && isLeaderless(state.image, item)) surveys.record(sender, item, item.logEnd);
    }
    await this.keeper.commit(planReports(state, current));
    return reports.map(() => undefined);
  }
}
