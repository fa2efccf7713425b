import { addPartitionsToTxnApi } from '../../protocol/apis/add-partitions-to-txn';
import { fetchApi, type FetchRequest } from '../../protocol/apis/fetch';
import { writeTxnMarkersApi } from '../../protocol/apis/write-txn-markers';
import { FIRST_INTERNAL_KEY } from '../../protocol/internal/internal-api';
import type { Api, RequestOf } from '../../protocol/schema/api';
import type { RequestContext } from '../../rpc/request-context';
import { senderOf } from '../fetch/fetch-sender';

const FIRST_BATCHED_VERSION = 4;
/** A login that is throttled could outlast the session that it renews. */
const LOGIN_APIS: readonly string[] = ['SaslHandshake', 'SaslAuthenticate'];

/** What brokers send each other is never throttled, whatever quota their principal falls under. */
export function isExempt(
  api: Api,
  request: RequestOf<Api>,
  { listenerName, apiVersion }: RequestContext,
  interBrokerListenerName: string,
): boolean {
  if (LOGIN_APIS.includes(api.name)) return true;
  if (listenerName !== interBrokerListenerName) return false;
  if (api === fetchApi) return senderOf(request as FetchRequest) !== undefined;
  if (api === addPartitionsToTxnApi) return apiVersion >= FIRST_BATCHED_VERSION;
  return api === writeTxnMarkersApi || api.key >= FIRST_INTERNAL_KEY;
}
