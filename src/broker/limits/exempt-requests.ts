import { addPartitionsToTxnApi } from '../../protocol/apis/add-partitions-to-txn';
import { fetchApi, type FetchRequest } from '../../protocol/apis/fetch';
import { writeTxnMarkersApi } from '../../protocol/apis/write-txn-markers';
import { FIRST_INTERNAL_KEY } from '../../protocol/internal/internal-api';
import type { Api, RequestOf } from '../../protocol/schema/api';
import type { RequestContext } from '../../rpc/request-context';
import { rightsOf, type AuthorizerPart } from '../authorization/rights';
import { senderOf } from '../fetch/fetch-sender';

const FIRST_BATCHED_VERSION = 4;
/** A login that is throttled could outlast the session that it renews. */
const LOGIN_APIS: readonly string[] = ['SaslHandshake', 'SaslAuthenticate'];

interface ExemptionParts extends AuthorizerPart {
  readonly settings: { readonly broker: { readonly interBrokerListenerName: string } };
}

/**
 * What brokers send each other is never throttled, whatever quota their principal falls under. A client that sends the
 * same without a broker's rights is, or it could have any amount of work refused free of charge.
 */
export function isExempt(api: Api, request: RequestOf<Api>, client: RequestContext, parts: ExemptionParts): boolean {
  if (LOGIN_APIS.includes(api.name)) return true;
  return (
    client.listenerName === parts.settings.broker.interBrokerListenerName &&
    isForBrokers(api, request, client.apiVersion) &&
    rightsOf(parts, client).quietly.onCluster('CLUSTER_ACTION')
  );
}

function isForBrokers(api: Api, request: RequestOf<Api>, apiVersion: number): boolean {
  if (api === fetchApi) return senderOf(request as FetchRequest) !== undefined;
  if (api === addPartitionsToTxnApi) return apiVersion >= FIRST_BATCHED_VERSION;
  return api === writeTxnMarkersApi || api.key >= FIRST_INTERNAL_KEY;
}
