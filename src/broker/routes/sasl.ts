import type { Host } from '../../ports/host';
import { saslAuthenticateApi } from '../../protocol/apis/sasl-authenticate';
import { saslHandshakeApi } from '../../protocol/apis/sasl-handshake';
import type { Route } from '../../rpc/route';
import { handleSaslAuthenticate } from '../handlers/sasl-authenticate';
import { handleSaslHandshake } from '../handlers/sasl-handshake';
import type { BrokerParts } from './route-table';

/** Logging in. */
export const saslRoutes: (broker: BrokerParts, host: Host) => Route[] = () => [
  { api: saslHandshakeApi, handle: handleSaslHandshake },
  { api: saslAuthenticateApi, handle: handleSaslAuthenticate },
];
