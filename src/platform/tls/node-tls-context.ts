import { constants, type KeyObject, type X509Certificate } from 'node:crypto';
import type * as NodeTls from 'node:tls';
import { assert } from '../../base/assert';
import { MillraceError } from '../../base/millrace-error';
import type { CertificateFacts, Store, TlsContext, TlsOptions } from '../../ports/tls';
import { loadPackage } from '../load-package';
import { versionsAndCiphers } from './cipher-suites';
import { readStore, storeError } from './read-store';
import { subjectOf } from './subject-name';
import { reasonOf } from './tls-failures';

const DEFAULT_HANDSHAKE_TIMEOUT_MS = 10_000;
const MAX_KEYS = 64;

/** Loading it takes milliseconds, which a start without TLS is spared. */
export function nodeTls(): typeof NodeTls {
  return loadPackage('node:tls') as typeof NodeTls;
}

interface Identity {
  readonly key: KeyObject;
  readonly chain: readonly [X509Certificate, ...X509Certificate[]];
}

export class NodeTlsContext implements TlsContext {
  readonly checksHostName: boolean;
  readonly handshakeTimeoutMs: number;
  /** With the first key, if there is one. */
  readonly secureContext: NodeTls.SecureContext;
  private readonly identities: readonly Identity[];
  private readonly secureContexts: readonly NodeTls.SecureContext[];
  private readonly anchors: readonly X509Certificate[];

  constructor(options: TlsOptions) {
    const { keyStore, trustStore } = options;
    this.checksHostName = options.checksHostName ?? true;
    this.handshakeTimeoutMs = options.handshakeTimeoutMs ?? DEFAULT_HANDSHAKE_TIMEOUT_MS;
    this.identities = keyStore ? identitiesIn(keyStore) : [];
    this.anchors = trustStore ? anchorsIn(trustStore) : [];
    this.secureContexts = this.identities.map((identity) => secureContextOf(options, this.anchors, identity));
    this.secureContext = this.secureContexts[0] ?? secureContextOf(options, this.anchors);
  }

  get chains(): CertificateFacts[][] {
    return this.identities.map(({ chain }) => chain.map(factsOf));
  }

  get trusted(): CertificateFacts[] {
    return this.anchors.map(factsOf);
  }

  get trustsItself(): boolean {
    const isTrusted = (certificate: X509Certificate): boolean =>
      this.anchors.some((anchor) => anchor.raw.equals(certificate.raw) || isIssuer(anchor, certificate));
    return this.identities.every(({ chain }) => chain.some(isTrusted));
  }

  /** For a server with several keys: that of the first certificate which names the host. */
  secureContextFor(hostName: string): NodeTls.SecureContext | undefined {
    const names = ({ chain }: Identity): boolean =>
      !hostName.includes('\0') && chain[0].checkHost(hostName) !== undefined;
    const index = this.identities.findIndex(names);
    return index > 0 ? this.secureContexts[index] : undefined;
  }
}

export function asNodeContext(context: TlsContext): NodeTlsContext {
  assert(context instanceof NodeTlsContext, 'a context comes from the host that uses it');
  return context;
}

export function factsOf(certificate: X509Certificate): CertificateFacts {
  return {
    get subject() {
      return subjectOf(certificate);
    },
    alternativeNames: certificate.subjectAltName?.split(', ') ?? [],
    fingerprint: certificate.fingerprint256,
    validFromMs: Date.parse(certificate.validFrom),
    expiresAtMs: Date.parse(certificate.validTo),
  };
}

function isIssuer(issuer: X509Certificate, certificate: X509Certificate): boolean {
  return certificate.checkIssued(issuer) && certificate.verify(issuer.publicKey);
}

/** The certificates may come in any order. */
function identitiesIn(store: Store): Identity[] {
  const { keys, certificates, issuers } = readStore(store, true);
  const all = [...certificates, ...issuers];
  if (keys.length === 0)
    throw storeError(store.parts, 'has no private key. A key store needs a key and its certificate.');
  if (keys.length > MAX_KEYS) throw storeError(store.parts, `has more than ${MAX_KEYS} private keys.`);
  return keys.map((key) => {
    const own = all.find((certificate) => certificate.checkPrivateKey(key));
    if (own === undefined) {
      const problem = all.length === 0 ? 'has no certificate' : 'has no certificate that belongs to its private key';
      throw storeError(store.parts, `${problem}. A key store needs a key and its certificate.`);
    }
    const chain: [X509Certificate, ...X509Certificate[]] = [own];
    for (let last: X509Certificate | undefined = own; last !== undefined && !isIssuer(last, last);) {
      const issued: X509Certificate = last;
      last = all.find((other) => !chain.includes(other) && isIssuer(other, issued));
      if (last !== undefined) chain.push(last);
    }
    return { key, chain };
  });
}

function anchorsIn(store: Store): X509Certificate[] {
  const { certificates } = readStore(store, false);
  if (certificates.length === 0) throw storeError(store.parts, 'has no certificate.');
  return certificates;
}

function secureContextOf(
  options: TlsOptions,
  anchors: readonly X509Certificate[],
  identity?: Identity,
): NodeTls.SecureContext {
  const settings = {
    ...versionsAndCiphers(options),
    ...(anchors.length > 0 && { ca: anchors.map(String) }),
    ...(identity && { key: identity.key.export({ format: 'pem', type: 'pkcs8' }), cert: identity.chain.join('') }),
    // Java trusts whatever is in a trust store, be it a root or not.
    allowPartialTrustChain: true,
    honorCipherOrder: true,
    dhparam: 'auto',
    sessionIdContext: 'millrace',
    // Without tickets no session is resumed, so each connection is judged by the stores of its own time.
    secureOptions: constants.SSL_OP_NO_TICKET | constants.SSL_OP_NO_RENEGOTIATION,
  };
  try {
    return nodeTls().createSecureContext(settings);
  } catch (error) {
    const problem = `can't be used: ${reasonOf(error as Error)}.`;
    throw options.keyStore
      ? storeError(options.keyStore.parts, problem)
      : new MillraceError('INVALID_SETTING', `TLS ${problem}`);
  }
}
