/** The answer to one token of a client. */
export type Verdict =
  | {
      readonly kind: 'challenge';
      readonly token: Buffer;
      /** The challenge announces a refusal, for this cause. Some clients leave without waiting for it. */
      readonly doom?: string;
    }
  | {
      readonly kind: 'accepted';
      readonly token: Buffer;
      readonly user: string;
      /** Of the credentials, if they expire. */
      readonly lifetimeMs?: number;
    }
  | {
      readonly kind: 'refused';
      /** For the log. It holds nothing that the client typed, since a password can end up in any field. */
      readonly cause: string;
      /** For the client. Without one it hears only that its credentials were invalid. */
      readonly message?: string;
    }
  /** We can't tell just now. Clients give up after a refusal, so the connection only closes, and they come again. */
  | { readonly kind: 'undecided'; readonly cause: string };

/** One login. It isn't called again after any verdict but a challenge, and never throws or rejects. */
export type ServerConversation = (token: Buffer) => Verdict | Promise<Verdict>;

export type ServerMechanism = () => ServerConversation;

export const NO_TOKEN = Buffer.alloc(0);

/** In Kafka's words. */
export const OTHER_IDENTITY =
  'Authentication failed: Client requested an authorization id that is different from username';
