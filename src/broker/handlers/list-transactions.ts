import {
  matchingTopics,
  MAX_PATTERN_LENGTH,
  MAX_PATTERN_SIZE,
} from '../../coordinator/consumer-group/patterns/topic-pattern';
import { STATUSES } from '../../coordinator/transaction/transaction';
import type { TransactionCoordinator } from '../../coordinator/transaction/transaction-coordinator';
import type { Host } from '../../ports/host';
import type { ListTransactionsRequest, ListTransactionsResponseInput } from '../../protocol/apis/list-transactions';
import { ErrorCode } from '../../protocol/error-codes';
import type { RequestContext } from '../../rpc/request-context';
import { rightsOf, type AuthorizerPart } from '../authorization/rights';

/** Kafka knows two more, which never last. */
const KNOWN_STATES: ReadonlySet<string> = new Set([...STATUSES, 'Dead', 'PrepareEpochFence']);
/** A pattern's size times an id's length. One match can't be sliced, and an id can be far longer than a topic's name. */
const MAX_MATCH_STEPS = 256 * MAX_PATTERN_SIZE;

interface Parts extends AuthorizerPart, Pick<Host, 'clock' | 'regularExpressions'> {
  readonly transactions: Pick<TransactionCoordinator, 'list'>;
}

/** An empty filter lets everything through. */
export async function handleListTransactions(
  parts: Parts,
  { stateFilters, producerIdFilters, durationFilter, transactionalIdPattern }: ListTransactionsRequest,
  context: RequestContext,
): Promise<ListTransactionsResponseInput> {
  const all = await parts.transactions.list();
  if (typeof all === 'number') return { errorCode: all };
  const states = new Set(stateFilters);
  const producerIds = new Set(producerIdFilters);
  const nowMs = parts.clock.nowMs();
  const rights = rightsOf(parts, context).quietly;
  const wanted = all.filter(
    ([transactionalId, { status, producerId, startedAtMs }]) =>
      (states.size === 0 || states.has(status)) &&
      (producerIds.size === 0 || producerIds.has(producerId)) &&
      (durationFilter < 0 || nowMs - startedAtMs > durationFilter) &&
      rights.onTransactionalId('DESCRIBE', transactionalId),
  );
  const ids = wanted.map(([transactionalId]) => transactionalId);
  const matching = await idsMatching(transactionalIdPattern ?? '', ids, parts);
  if (matching === undefined) return { errorCode: ErrorCode.INVALID_REGULAR_EXPRESSION };
  return {
    unknownStateFilters: [...states].filter((state) => !KNOWN_STATES.has(state)),
    transactionStates: wanted
      .filter(([transactionalId]) => matching.has(transactionalId))
      .map(([transactionalId, { producerId, status }]) => ({ transactionalId, producerId, transactionState: status })),
  };
}

/** Undefined for a pattern that is invalid or too costly. */
async function idsMatching(source: string, ids: string[], parts: Parts): Promise<Set<string> | undefined> {
  if (source === '') return new Set(ids);
  if (source.length > MAX_PATTERN_LENGTH) return undefined;
  const longestId = ids.reduce((longest, id) => Math.max(longest, id.length), 1);
  const matches = parts.regularExpressions.compile(source, Math.min(MAX_PATTERN_SIZE, MAX_MATCH_STEPS / longestId));
  return typeof matches === 'string' ? undefined : new Set(await matchingTopics({ matches }, ids, parts));
}
