import type { Socket as Stream } from 'node:net';
import type { TLSSocket, TLSSocketOptions } from 'node:tls';
import type { ListenerTls } from '../../ports/tls';
import { chainErrorOf, onTlsError } from '../network/socket-handle';
import { Alert, plainAlert, RecordType, sealedAlert } from './alerts';
import { MalformedDerError } from './der';
import { startDeadline, type Securing } from './handshake';
import { asNodeContext, factsOf, nodeTls, type NodeTlsContext } from './node-tls-context';
import { certificateFailure, reasonOf, refusalIn } from './tls-failures';

type Verdict = { readonly principal: string | undefined } | { readonly cause: string; readonly alert: number };

const NOT_TLS = 'the client does not speak TLS. Set its security.protocol to SSL or SASL_SSL, or give it another port';
const LEFT =
  "the client left during the handshake. It may not trust this listener's certificate, or miss its host name there";

/** `accepted` must be paused. A connection costs no TLS state until its first bytes have come. */
export function secureAccepted(
  accepted: Stream,
  listener: ListenerTls,
  socket: Securing,
  report: (cause: string) => void,
): void {
  const context = asNodeContext(listener.context);
  let isDecided = false;
  const decide = (failure: string | undefined): void => {
    if (!isDecided && failure !== undefined) report(failure);
    isDecided = true;
    endDeadline();
  };
  const fail = (cause: string): void => {
    decide(cause);
    socket.fail(cause);
  };
  const endDeadline = startDeadline(accepted, context.handshakeTimeoutMs, fail);

  accepted.once('data', (first: Buffer) => {
    if (first[0] !== RecordType.HANDSHAKE) {
      // As Kafka answers. librdkafka and our client know these bytes, and say what is wrong.
      accepted.write(plainAlert(Alert.UNEXPECTED_MESSAGE));
      fail(NOT_TLS);
      return;
    }
    accepted.pause().unshift(first);
    const stream = wrap(accepted, context, listener);
    socket.adopt(stream);
    onTlsError(stream, (error) => fail(refusalIn(error, 'client') ?? (isLoss(error) ? LEFT : reasonOf(error))));
    stream.once('end', () => decide(LEFT));

    let trafficSecret: Buffer | undefined;
    const keepSecret = (line: Buffer): void => {
      const [label, , secret = ''] = line.toString().trim().split(' ');
      if (label === 'SERVER_TRAFFIC_SECRET_0') trafficSecret = Buffer.from(secret, 'hex');
    };
    if (listener.clientAuth !== 'none') stream.on('keylog', keepSecret);
    stream.once('secure', () => {
      const verdict = judge(stream, listener);
      if ('cause' in verdict) {
        // OpenSSL has yet to send its last message of TLS 1.2, or its first record under the secret of TLS 1.3.
        const { alert } = verdict;
        const record = trafficSecret
          ? sealedAlert(alert, stream.getCipher().standardName, trafficSecret)
          : plainAlert(alert);
        if (record !== undefined) accepted.write(record);
        fail(verdict.cause);
      } else {
        decide(undefined);
        socket.succeed(verdict.principal);
      }
      stream.off('keylog', keepSecret);
      trafficSecret = undefined;
    });
  });
}

function wrap(accepted: Stream, context: NodeTlsContext, { clientAuth }: ListenerTls): TLSSocket {
  const options: TLSSocketOptions = {
    isServer: true,
    secureContext: context.secureContext,
    SNICallback: (hostName, use) => use(null, context.secureContextFor(hostName)),
    requestCert: clientAuth !== 'none',
    // On a server this only demands that there is a certificate.
    rejectUnauthorized: clientAuth === 'required',
  };
  return new (nodeTls().TLSSocket)(accepted, options);
}

function isLoss({ code }: NodeJS.ErrnoException): boolean {
  return code === 'ECONNRESET' || code === 'EPIPE';
}

function judge(stream: TLSSocket, listener: ListenerTls): Verdict {
  if (listener.clientAuth === 'none') return { principal: undefined };
  const chainError = chainErrorOf(stream);
  const certificate = stream.getPeerX509Certificate();
  if (certificate === undefined) {
    if (listener.clientAuth === 'requested') return { principal: undefined };
    return { cause: 'the client showed no certificate', alert: Alert.BAD_CERTIFICATE };
  }
  try {
    const facts = factsOf(certificate);
    if (chainError !== undefined) return certificateFailure('client', chainError, facts);
    const principal = listener.principalOf(facts.subject);
    if (principal !== undefined) return { principal };
    return { cause: `no rule in ssl.principal.mapping.rules matches ${facts.subject}`, alert: Alert.ACCESS_DENIED };
  } catch (error) {
    if (!(error instanceof MalformedDerError)) throw error;
    return { cause: "the client's certificate is malformed", alert: Alert.BAD_CERTIFICATE };
  }
}
