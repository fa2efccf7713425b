import type { Rejection, RpcFailure } from '../../rpc/client-connection';
import { ClientError } from '../client-error';

const ADVICE: Readonly<Record<Rejection['code'], string>> = {
  SSL_AUTHENTICATION_FAILED:
    "The client must trust the broker's certificate (ssl.ca, or ssl.truststore.*), and show one that the broker trusts if it asks (ssl.cert and ssl.key, or ssl.keystore.*).",
  SASL_AUTHENTICATION_FAILED: 'Check the credentials, and that they are for this mechanism.',
  UNSUPPORTED_SASL_MECHANISM: 'Change sasl.mechanism, or connect to another listener.',
  ILLEGAL_SASL_STATE: 'Connect without SASL, or to a listener that has it.',
  CREDENTIALS_UNAVAILABLE: '',
};

export function unreachableError(brokerName: string, reason: string): ClientError {
  return new ClientError('NETWORK_EXCEPTION', `The connection to ${brokerName} failed: ${reason}.`, {
    retriable: true,
  });
}

/**
 * A listener that expects TLS or a login just hangs up, as a broker that is stopping does. So `suspect`, which says
 * what we came without, can only be a hint.
 */
export function errorOfFailure(brokerName: string, failure: RpcFailure, suspect?: 'TLS' | 'SASL'): ClientError {
  const { rejection, isRequestAtFault } = failure;
  const reason = failure.reason.replace(/\.$/, '');
  if (isRequestAtFault) return new ClientError('INVALID_ARGUMENT', `${brokerName}: ${reason}.`);
  if (rejection === undefined) {
    const isSuspect = suspect !== undefined && /server closed|reset|EPIPE/i.test(reason);
    const hint = isSuspect ? `, as happens if the listener expects ${suspect}: see security.protocol` : '';
    return unreachableError(brokerName, reason + hint);
  }
  const { code, cause } = rejection;
  const message = `The connection to ${brokerName} failed: ${reason}. ${ADVICE[code]}`.trimEnd();
  return new ClientError(code, message, { cause, retriable: code === 'CREDENTIALS_UNAVAILABLE' });
}
