import type { AclOperation } from '../../client/api/admin-access';

/** Without those for features that Millrace lacks. */
type Operation = Exclude<AclOperation, 'create-tokens' | 'describe-tokens' | 'two-phase-commit' | 'unknown'>;

type Operations = Operation | readonly Operation[];

/** A name that ends in `*` is a prefix, and `*` alone is every name. */
export type TestAcl = {
  /** `*` for everyone. A client that doesn't say who it is, is `ANONYMOUS`. */
  readonly user: string;
  readonly allow?: Operations | undefined;
  readonly deny?: Operations | undefined;
} & (
  | { readonly topic: string }
  | { readonly group: string }
  | { readonly transactionalId: string }
  | { readonly cluster: true }
);

export interface ClusterSecurityOptions {
  /** PLAINTEXT by default, or with `users` SASL_PLAINTEXT. With SSL and `users`, each must show its certificate. */
  readonly securityProtocol?: 'PLAINTEXT' | 'SSL' | 'SASL_PLAINTEXT' | 'SASL_SSL' | undefined;
  /** Names with their passwords, or names alone if the kit may choose those. */
  readonly users?: Readonly<Record<string, string>> | readonly string[] | undefined;
  /** With it, even if it is empty, all that it doesn't allow is refused. */
  readonly acls?: readonly TestAcl[] | undefined;
}

export type TestMechanism = 'PLAIN' | 'SCRAM-SHA-256' | 'SCRAM-SHA-512' | 'OAUTHBEARER';

/** Options for `new Client` or `new Streams`, and the facts that any other client needs. */
export interface TestClientOptions {
  readonly bootstrapServers: string[];
  /** As PEM. */
  readonly ssl?: { readonly ca: string; readonly cert?: string; readonly key?: string };
  readonly sasl?:
    | {
        readonly mechanism: Exclude<TestMechanism, 'OAUTHBEARER'>;
        readonly username: string;
        readonly password: string;
      }
    | { readonly mechanism: 'OAUTHBEARER'; readonly token: string };
}
