import { isIP, type Socket as Stream } from 'node:net';
import type { ConnectionOptions, TLSSocket } from 'node:tls';
import type { CertificateFacts, TlsContext } from '../../ports/tls';
import { MalformedDerError } from './der';
import { startDeadline, type Securing } from './handshake';
import { asNodeContext, factsOf, nodeTls } from './node-tls-context';
import { certificateFailure, reasonOf, refusalIn } from './tls-failures';

const LEFT =
  'the server closed the connection during the TLS handshake. If that port has no TLS, check security.protocol';

/** `connected` has just connected to `host`, and has sent nothing. */
export function secureConnected(connected: Stream, host: string, tls: TlsContext, socket: Securing): void {
  const { secureContext, checksHostName, handshakeTimeoutMs } = asNodeContext(tls);
  const options: ConnectionOptions = {
    socket: connected,
    host,
    // RFC 6066 allows neither an address nor a final dot.
    ...(isIP(host) === 0 && { servername: host.replace(/\.$/, '') }),
    secureContext,
    // We refuse below, while the certificate can still be named. Until then the socket holds back all that is sent.
    rejectUnauthorized: false,
    checkServerIdentity: () => undefined,
  };
  const stream = nodeTls().connect(options);
  socket.adopt(stream);
  const endDeadline = startDeadline(stream, handshakeTimeoutMs, (cause) => socket.fail(cause));
  let isSecure = false;

  // In TLS 1.3 the server judges our certificate after our side of the handshake is over.
  stream.prependListener('error', (error: NodeJS.ErrnoException) => {
    const refusal = refusalIn(error, 'server');
    const isLoss = !isSecure && (error.code === 'ECONNRESET' || error.code === 'EPIPE');
    socket.fail(refusal ?? (isLoss ? LEFT : reasonOf(error)), refusal !== undefined);
  });
  stream.once('secureConnect', () => {
    endDeadline();
    isSecure = true;
    const refusal = refusalOfServer(stream, checksHostName ? host : undefined);
    if (refusal === undefined) socket.succeed();
    else socket.fail(refusal, true);
  });
}

function refusalOfServer(stream: TLSSocket, host: string | undefined): string | undefined {
  if (!stream.authorized) {
    // Its type says Error, but it is the code.
    const code = String(stream.authorizationError);
    return certificateFailure('server', { code, message: code }, shownCertificate(stream)).cause;
  }
  if (host === undefined || nodeTls().checkServerIdentity(host, stream.getPeerCertificate()) === undefined) {
    return undefined;
  }
  const { subject = '', alternativeNames = [] } = shownCertificate(stream) ?? {};
  const names = alternativeNames.slice(0, 10).join(', ') || subject;
  return `the server's certificate is for ${names}, not for ${host}. Use one of its names, or give it a certificate with this one`;
}

function shownCertificate(stream: TLSSocket): CertificateFacts | undefined {
  const certificate = stream.getPeerX509Certificate();
  try {
    return certificate && { ...factsOf(certificate) };
  } catch (error) {
    if (error instanceof MalformedDerError) return undefined;
    throw error;
  }
}
