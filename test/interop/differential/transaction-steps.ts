import { describeTransactionsApi } from '../../../src/protocol/apis/describe-transactions';
import { TransactionalProducer, type TransactionVersion, type Wire } from '../../support/transactional-client';
import type { Session } from './session';

/** What is sent through it only prepares the ground. */
function wireOf(s: Session, client?: string): Wire {
  return { send: (api, version, request) => s.send(api, request, { version, client }) };
}

/** A producer that has its id. To have a reply compared, send the request with `s.check` and the producer's `identity`. */
export function startProducer(
  s: Session,
  shortName: string,
  transactionVersion: TransactionVersion,
  timeoutMs?: number,
) {
  return TransactionalProducer.start(wireOf(s), { transactionalId: s.name(shortName), transactionVersion, timeoutMs });
}

export function checkTransaction(s: Session, step: string, { transactionalId }: { transactionalId: string }) {
  return s.check(
    step,
    describeTransactionsApi,
    { transactionalIds: [transactionalId] },
    {
      // A transaction's partitions are a set.
      view: ({ transactionStates, ...reply }) => ({
        ...reply,
        transactionStates: transactionStates.map((state) => ({
          ...state,
          topics: state.topics.map((topic) => ({ ...topic, partitions: topic.partitions.toSorted() })),
        })),
      }),
    },
  );
}
