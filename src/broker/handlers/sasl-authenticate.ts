import type { saslAuthenticateApi, SaslAuthenticateRequest } from '../../protocol/apis/sasl-authenticate';
import { ErrorCode } from '../../protocol/error-codes';
import type { Exchange } from '../../rpc/route';
import { ServerLogin } from '../../rpc/sasl/server-login';

const OUT_OF_TURN = {
  errorCode: ErrorCode.ILLEGAL_SASL_STATE,
  errorMessage: 'SaslAuthenticate request received after successful authentication',
};

export function handleSaslAuthenticate(
  { authBytes }: SaslAuthenticateRequest,
  exchange: Exchange<typeof saslAuthenticateApi>,
): void {
  const login = exchange.authentication;
  if (login instanceof ServerLogin && login.takesToken) login.authenticate(authBytes, exchange);
  else exchange.reply(OUT_OF_TURN);
}
