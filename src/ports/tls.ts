/** A file, or the same bytes in hand. PEM, PKCS#12 and DER are told apart by their content. */
export type StorePart = {
  /** The setting or option that gave it, for messages. */
  readonly setting: string;
} & ({ readonly path: string } | { readonly content: string | Uint8Array });

export interface Password {
  readonly setting: string;
  readonly value: string | undefined;
}

export interface Store {
  /** Read as one, so a key and its certificates may come apart. */
  readonly parts: readonly StorePart[];
  /** Of a PKCS#12 file. */
  readonly password?: Password | undefined;
  /** Of the private key, where that has its own. */
  readonly keyPassword?: Password | undefined;
}

export type ClientAuth = 'none' | 'requested' | 'required';

export interface TlsOptions {
  /** What this end shows. A server needs one. */
  readonly keyStore?: Store | undefined;
  /** Whom this end trusts. Without one, it is the public authorities that Node trusts. */
  readonly trustStore?: Store | undefined;
  /** Of TLSv1.2 and TLSv1.3. Both by default. */
  readonly protocols?: readonly string[] | undefined;
  /** By Java's names. With none, Node chooses. */
  readonly cipherSuites?: readonly string[] | undefined;
  /** Whether a server's certificate must name the host that was dialled. True by default. */
  readonly checksHostName?: boolean | undefined;
  /** 10 seconds by default. */
  readonly handshakeTimeoutMs?: number | undefined;
}

export interface CertificateFacts {
  /** In RFC 2253's form, as Java prints it. */
  readonly subject: string;
  /** Such as `DNS:example.com`. */
  readonly alternativeNames: readonly string[];
  /** SHA-256. */
  readonly fingerprint: string;
  readonly validFromMs: number;
  readonly expiresAtMs: number;
}

/** Stores as they were when they were read. It serves either end of any number of connections. */
export interface TlsContext {
  /** One for each key, with the key's own certificate first. */
  readonly chains: readonly (readonly CertificateFacts[])[];
  /** Empty without a trust store. */
  readonly trusted: readonly CertificateFacts[];
  /** Whether each chain leads to a certificate in the trust store. */
  readonly trustsItself: boolean;
}

export interface Tls {
  /** Reads the stores. Throws a MillraceError that names the setting at fault, and shows no secret. */
  load(options: TlsOptions): TlsContext;
  /** A text that changes when one of the stores' files does. It never rejects. */
  stampOf(options: TlsOptions): Promise<string>;
}

/** A listener's side of each handshake. */
export interface ListenerTls {
  /** Read for each connection. */
  readonly context: TlsContext;
  /** While there is one, `context` may not be the right one yet, and new connections wait unread. */
  readonly settling?: Promise<void> | undefined;
  readonly clientAuth: ClientAuth;
  /** For the subject of a certificate that is trusted. Undefined refuses the client. */
  principalOf(subject: string): string | undefined;
  /** Not called for a peer that leaves without a byte, as a check of the port does. */
  handshakeFailed(peer: { readonly remoteHost: string; readonly remotePort: number }, cause: string): void;
}

/** Whether the size of a frame is really the start of a TLS alert or handshake, sent to an end that expects none. */
export function isTlsRecordStart(claimedBytes: number): boolean {
  const typeAndVersion = claimedBytes >>> 16;
  return typeAndVersion === 0x1503 || typeAndVersion === 0x1603;
}
