import type { ImageSource } from '../../metadata/cluster-image';
import type { DescribeClusterRequest, DescribeClusterResponseInput } from '../../protocol/apis/describe-cluster';
import { ErrorCode } from '../../protocol/error-codes';
import type { RequestContext } from '../../rpc/request-context';
import { rightsOf, type AuthorizerPart } from '../authorization/rights';
import { controllerIdFor, reachableBrokers } from '../cluster-view';

const BROKER_ENDPOINTS = 1;
const CONTROLLER_ENDPOINTS = 2;

export function handleDescribeCluster(
  parts: AuthorizerPart & { cluster: ImageSource },
  request: DescribeClusterRequest,
  context: RequestContext,
): DescribeClusterResponseInput {
  const { image } = parts.cluster;
  const { endpointType } = request;
  if (endpointType === CONTROLLER_ENDPOINTS) {
    return {
      errorCode: ErrorCode.MISMATCHED_ENDPOINT_TYPE,
      errorMessage: 'This is a broker, and Millrace has no controller endpoints: use bootstrap.servers.',
    };
  }
  if (endpointType !== BROKER_ENDPOINTS) {
    return {
      errorCode: ErrorCode.UNSUPPORTED_ENDPOINT_TYPE,
      errorMessage: `There is no endpoint type ${endpointType}.`,
    };
  }
  const reachable = reachableBrokers(image, context);
  return {
    clusterId: image.clusterId,
    controllerId: controllerIdFor(image, reachable),
    brokers: [...reachable.values()].map(({ id, ...address }) => ({ brokerId: id, ...address })),
    ...(request.includeClusterAuthorizedOperations && {
      clusterAuthorizedOperations: rightsOf(parts, context).clusterOperations(),
    }),
  };
}
