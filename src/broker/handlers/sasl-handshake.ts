import type { saslHandshakeApi, SaslHandshakeRequest } from '../../protocol/apis/sasl-handshake';
import { ErrorCode } from '../../protocol/error-codes';
import type { Exchange } from '../../rpc/route';
import { ServerLogin } from '../../rpc/sasl/server-login';

export function handleSaslHandshake(
  { mechanism }: SaslHandshakeRequest,
  exchange: Exchange<typeof saslHandshakeApi>,
): void {
  const login = exchange.authentication;
  if (login instanceof ServerLogin && login.takesHandshake) login.handshake(mechanism, exchange);
  else exchange.reply({ errorCode: ErrorCode.ILLEGAL_SASL_STATE });
}
