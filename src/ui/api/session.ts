/** The reply to GET /api/session, which needs no login. */
export interface Session {
  readonly needsLogin: boolean;
  /** Null if this console has no logins, or this browser has none yet. */
  readonly user: string | null;
  readonly isReadOnly: boolean;
}
