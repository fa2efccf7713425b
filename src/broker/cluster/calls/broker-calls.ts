import type { Uuid } from '../../../base/uuid';
import type { Refusal } from '../../../controller/controller-api';
import type { BrokerIdentity, IsrOutcome, IsrProposal, ReplicaReport } from '../../../metadata/replica-control';
import { ErrorCode } from '../../../protocol/error-codes';
import {
  allocateProducerIdsCallApi,
  alterIsrsCallApi,
  confirmDeletionCallApi,
  prepareStopCallApi,
  reportReplicasCallApi,
} from '../../../protocol/internal/controller-calls';
import { callOf, isOneOf, onePer, outcomeOf, refusalOf } from './controller-call';

// What brokers ask of the controller on their own account.

const HARMLESS = { spreads: false, isRepeatable: () => true } as const;

export const alterIsrsCall = callOf(alterIsrsCallApi)<
  { leader: BrokerIdentity; proposals: readonly IsrProposal[] },
  IsrOutcome[]
>({
  lane: 'replicas',
  spreads: false,
  // A second attempt's refusal would hide that the first may still be applied.
  isRepeatable: () => false,
  run: (controller, { leader, proposals }) => controller.alterIsrs(leader, proposals),
  refuse: ({ errorCode }, { proposals }) =>
    proposals.map(() => (errorCode === ErrorCode.REQUEST_TIMED_OUT ? 'unknown' : 'refused')),
  decodeInput: (wire) => wire,
  encodeOutput: (outcomes) => ({ outcomes }),
  decodeOutput: ({ outcomes }, { proposals }) =>
    onePer(
      proposals,
      outcomes.map((outcome) => (isOneOf(['accepted', 'refused'], outcome) ? outcome : 'unknown')),
    ),
});

export const reportReplicasCall = callOf(reportReplicasCallApi)<
  { broker: BrokerIdentity; reports: readonly ReplicaReport[] },
  undefined
>({
  ...HARMLESS,
  lane: 'replicas',
  run: (controller, { broker, reports }) => controller.reportReplicas(broker, reports).then(() => undefined),
  refuse: () => undefined,
  decodeInput: (wire) => wire,
  encodeOutput: () => ({}),
  decodeOutput: () => undefined,
});

export const prepareStopCall = callOf(prepareStopCallApi)<{ broker: BrokerIdentity }, Refusal | undefined>({
  ...HARMLESS,
  lane: 'chores',
  spreads: true,
  run: (controller, { broker }) => controller.prepareStop(broker),
  refuse: (refused) => refused,
  decodeInput: (wire) => wire,
  encodeOutput: (refused) => refused ?? {},
  decodeOutput: refusalOf,
});

export const confirmDeletionCall = callOf(confirmDeletionCallApi)<
  { brokerId: number; topicId: Uuid },
  Refusal | undefined
>({
  ...HARMLESS,
  lane: 'chores',
  run: (controller, { brokerId, topicId }) => controller.confirmDeletion(brokerId, topicId),
  refuse: (refused) => refused,
  decodeInput: (wire) => wire,
  encodeOutput: (refused) => refused ?? {},
  decodeOutput: refusalOf,
});

export const allocateProducerIdsCall = callOf(allocateProducerIdsCallApi)<
  Record<string, never>,
  { readonly firstId: number; readonly count: number } | Refusal
>({
  ...HARMLESS,
  lane: 'chores',
  run: (controller) => controller.allocateProducerIds(),
  refuse: (refused) => refused,
  decodeInput: () => ({}),
  encodeOutput: (block) => block,
  decodeOutput: (wire) => refusalOf(wire) ?? (wire.firstId >= 0 && wire.count > 0 ? outcomeOf(wire) : null),
});
