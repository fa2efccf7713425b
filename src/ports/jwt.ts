export interface JwtRules {
  readonly issuer: string | undefined;
  /** The token must name one of these. With none, its audience isn't looked at. */
  readonly audiences: readonly string[];
  readonly clockSkewSeconds: number;
  readonly nowMs: number;
}

export type JwtVerdict =
  | { readonly claims: Readonly<Record<string, unknown>> }
  /** The problem repeats nothing of the token. A newer set of keys may mend one that is the keys' fault. */
  | { readonly problem: string; readonly mayBeNewKey: boolean };

export interface JwtKeys {
  /** Checks the signature, the times, the issuer and the audience. It never rejects. */
  verify(token: string, rules: JwtRules): Promise<JwtVerdict>;
}

export interface Jwt {
  /** Rejects unless the text is a JSON Web Key Set. */
  readKeys(text: string): Promise<JwtKeys>;
}
