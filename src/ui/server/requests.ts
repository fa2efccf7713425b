import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import { Refusal } from './refusal';

export interface ConsoleEnv {
  readonly Bindings: HttpBindings;
  /** Null in a console that has no logins. */
  readonly Variables: { user: string | null };
}

export type RequestContext = Context<ConsoleEnv>;

/** Behind a proxy it is the proxy's: what a header says of it can be made up. */
export function addressOf(context: RequestContext): string {
  return context.env.incoming.socket.remoteAddress ?? 'unknown';
}

/** The most that the body can come to. */
export function expectedBytes(context: RequestContext, maxBytes: number): number {
  const bytes = Number(context.req.header('Content-Length') ?? maxBytes);
  if (bytes > maxBytes) throw tooLarge(maxBytes);
  return bytes;
}

export async function readJson(context: RequestContext, maxBytes: number): Promise<unknown> {
  // No form can send this type, and another site's script would need a permission that it never gets.
  if (!/^application\/json\s*(?:;|$)/i.test(context.req.header('Content-Type') ?? '')) {
    throw new Refusal('INVALID_REQUEST', 'The request must have the type application/json.');
  }
  expectedBytes(context, maxBytes);
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  try {
    for await (const chunk of (context.req.raw.body ?? []) as AsyncIterable<Uint8Array>) {
      if ((bytes += chunk.length) > maxBytes) throw tooLarge(maxBytes);
      chunks.push(chunk);
    }
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch (error) {
    throw error instanceof Refusal ? error : new Refusal('INVALID_REQUEST', 'The request is not JSON.');
  }
}

function tooLarge(maxBytes: number): Refusal {
  const limit = maxBytes >= 1024 ** 2 ? `${maxBytes / 1024 ** 2} MiB` : `${maxBytes / 1024} KiB`;
  return new Refusal('TOO_LARGE', `The request is over the limit of ${limit}.`);
}
