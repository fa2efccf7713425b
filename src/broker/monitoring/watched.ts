import type { RpcServer } from '../../rpc/rpc-server';
import type { BrokerSasl } from '../authentication/broker-sasl';
import type { ClusterLink } from '../cluster/cluster-link';
import type { PeerLanes } from '../cluster/peer-lanes';
import type { Limits } from '../limits/limits-assembly';
import type { Replication } from '../replica-assembly';
import type { BrokerParts } from '../routes/route-table';
import type { BrokerTls } from '../tls/broker-tls';

/** The parts of a broker that its metrics are read from. */
export interface Watched extends BrokerParts {
  readonly cluster: Pick<ClusterLink, 'image' | 'brokerEpoch' | 'hasSession' | 'hasController'>;
  readonly lanes: Pick<PeerLanes, 'open'>;
  readonly replication: Replication;
  readonly server: RpcServer;
  readonly limits: Limits;
  readonly tls: BrokerTls;
  readonly sasl: BrokerSasl;
}
