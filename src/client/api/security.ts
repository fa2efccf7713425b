import type { Optional } from './optional';

export type SecurityProtocol = 'PLAINTEXT' | 'SSL' | 'SASL_PLAINTEXT' | 'SASL_SSL';

/** The contents of the files, by the names that `node:tls` has for them. */
export type SslOptions = Optional<{
  /** The certificates to trust, as PEM. By default, the public authorities that Node trusts. */
  ca: string | Uint8Array | readonly (string | Uint8Array)[];
  /** The client's certificate and those of its issuers, as PEM. */
  cert: string | Uint8Array;
  /** Its private key, as PEM. */
  key: string | Uint8Array;
  /** Both, as PKCS#12. */
  pfx: Uint8Array;
  /** Of `key` or `pfx`. */
  passphrase: string;
}>;

/** Called for each login. If it throws, the login is tried again. */
export type SaslProvider<Credentials> = () => Credentials | PromiseLike<Credentials>;

export interface SaslPassword {
  readonly username: string;
  readonly password: string;
}

export interface SaslToken {
  readonly token: string;
  readonly extensions?: Readonly<Record<string, string>> | undefined;
}

/** A mechanism of your own. */
export interface SaslMechanism {
  /** As the brokers know it. */
  readonly mechanism: string;
  /** Called for each login. */
  start(broker: { readonly host: string; readonly port: number }): {
    /** Gets no bytes at first, and then each of the broker's answers. Returns what to send, or undefined when done. */
    step(challenge: Buffer): Uint8Array | undefined | PromiseLike<Uint8Array | undefined>;
  };
}

export type SaslOptions =
  | ({ readonly mechanism: 'PLAIN' | 'SCRAM-SHA-256' | 'SCRAM-SHA-512' } & (
      SaslPassword | { readonly credentials: SaslProvider<SaslPassword> }
    ))
  | { readonly mechanism: 'OAUTHBEARER'; readonly token: string | SaslProvider<string | SaslToken> }
  | SaslMechanism;

/** docs/client-security.md has the meanings. Kafka's settings follow `ssl` and `sasl`, which are the short way. */
export type SecurityOptions = Optional<{
  ssl: boolean | SslOptions;
  sasl: SaslOptions;
  securityProtocol: SecurityProtocol;
  sslKeystoreLocation: string;
  sslKeystorePassword: string;
  sslKeystoreType: 'JKS' | 'PKCS12' | 'PEM';
  sslKeystoreKey: string;
  sslKeystoreCertificateChain: string;
  sslKeyPassword: string;
  sslTruststoreLocation: string;
  sslTruststorePassword: string;
  sslTruststoreType: 'JKS' | 'PKCS12' | 'PEM';
  sslTruststoreCertificates: string;
  sslEnabledProtocols: readonly ('TLSv1.2' | 'TLSv1.3')[];
  sslProtocol: 'TLS' | 'TLSv1.2' | 'TLSv1.3';
  sslCipherSuites: readonly string[];
  sslEndpointIdentificationAlgorithm: 'https' | '';
  saslMechanism: 'PLAIN' | 'SCRAM-SHA-256' | 'SCRAM-SHA-512' | 'OAUTHBEARER';
  saslJaasConfig: string;
  saslLoginCallbackHandlerClass: string;
  saslOauthbearerJwtRetrieverClass: string;
  saslOauthbearerTokenEndpointUrl: string;
  saslOauthbearerClientCredentialsClientId: string;
  saslOauthbearerClientCredentialsClientSecret: string;
  saslOauthbearerScope: string;
  saslOauthbearerHeaderUrlencode: boolean;
  saslLoginConnectTimeoutMs: number;
  saslLoginReadTimeoutMs: number;
  saslLoginRetryBackoffMs: number;
  saslLoginRetryBackoffMaxMs: number;
  saslLoginRefreshWindowFactor: number;
}>;
