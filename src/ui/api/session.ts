/** The reply to GET /api/session, POST /api/login and POST /api/logout. Only these need no login. */
export interface Session {
  /** This browser has to log in before it can ask anything else. */
  readonly needsLogin: boolean;
  /** Null if this console has no logins, or this browser has none yet. */
  readonly user: string | null;
  readonly isReadOnly: boolean;
  /** Where the console found its cluster. Empty before the login. */
  readonly clusterAddresses: readonly string[];
}

export interface Credentials {
  readonly name: string;
  readonly password: string;
}
