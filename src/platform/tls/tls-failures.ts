import type { CertificateFacts } from '../../ports/tls';
import { Alert } from './alerts';

type Peer = 'client' | 'server';

const UNTRUSTED = /^(?:UNABLE_TO_(?:GET_ISSUER|VERIFY_LEAF)|(?:DEPTH_ZERO_)?SELF_SIGNED|CERT_UNTRUSTED)/;
const COMPARE_SETTINGS = 'Compare ssl.enabled.protocols and ssl.cipher.suites on both ends';

/** By OpenSSL's reason. They follow "the client" or "the server". */
const EXPLANATIONS: readonly (readonly [RegExp, string])[] = [
  [
    /peer did not return a certificate/,
    'showed no certificate, and ssl.client.auth is required. It has none, or none from an authority in the trust store',
  ],
  [
    /alert certificate required/,
    'demands a certificate. Set ssl.keystore.location, or ssl.keystore.key and ssl.keystore.certificate.chain',
  ],
  [/alert unknown ca/, "does not trust the authority behind our certificate. Add that to the other end's trust store"],
  [/alert certificate expired/, 'refused our certificate, which has expired or is not valid yet'],
  [/alert access denied/, 'trusts our certificate, but has no principal for its subject'],
  [
    /alert (?:bad certificate|certificate unknown|unsupported certificate)/,
    'refused our certificate, or wanted one and got none. Check its issuer, names, dates and usage',
  ],
  [
    /alert protocol version|unsupported protocol|no shared cipher|version too low/,
    `shares no version or cipher suite with us. ${COMPARE_SETTINGS}`,
  ],
  [/alert handshake failure/, `refused the handshake. ${COMPARE_SETTINGS}, and see whether it wants a certificate`],
  [/wrong version number|packet length too long/, 'does not speak TLS. Check security.protocol and the port'],
];

/** OpenSSL's message has its source file and line too. */
export function reasonOf(error: Error & { reason?: string; code?: string }): string {
  return (
    error.reason ?? /SSL routines:[^:]*:([^:]+)/.exec(error.message)?.[1] ?? (error.message || error.code || 'unknown')
  );
}

/** Undefined for an error that the network may have caused, after which another try can succeed. */
export function refusalIn(error: Error, peer: Peer): string | undefined {
  const reason = reasonOf(error);
  const explanation = EXPLANATIONS.find(([pattern]) => pattern.test(reason))?.[1];
  return explanation === undefined ? undefined : `the ${peer} ${explanation} (${reason})`;
}

/** `code` is that of OpenSSL's verdict on the peer's chain. */
export function certificateFailure(
  peer: Peer,
  { code = '', message }: { code?: string | undefined; message: string },
  certificate: CertificateFacts | undefined,
): { cause: string; alert: number } {
  const whose = `the ${peer}'s certificate${certificate ? ` (${certificate.subject})` : ''}`;
  if (UNTRUSTED.test(code)) {
    const fix = 'Add its authority to ssl.truststore.location or ssl.truststore.certificates';
    return { cause: `${whose} is not from a trusted authority. ${fix}`, alert: Alert.UNKNOWN_CA };
  }
  if (code === 'CERT_HAS_EXPIRED') {
    const expiresAtMs = certificate?.expiresAtMs ?? Infinity;
    const what =
      expiresAtMs <= Date.now()
        ? `expired at ${new Date(expiresAtMs).toISOString()}`
        : 'has an issuer whose own has expired';
    return { cause: `${whose} ${what}`, alert: Alert.CERTIFICATE_EXPIRED };
  }
  if (code === 'CERT_NOT_YET_VALID') {
    return { cause: `${whose} is not valid yet. Check the clocks`, alert: Alert.CERTIFICATE_EXPIRED };
  }
  if (code === 'INVALID_PURPOSE') {
    return { cause: `${whose} lacks the extended key usage ${peer}Auth`, alert: Alert.UNSUPPORTED_CERTIFICATE };
  }
  return { cause: `${whose} was refused: ${message}`, alert: Alert.BAD_CERTIFICATE };
}
