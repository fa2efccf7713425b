import { Hono } from 'hono';
import type { Logger } from '../../ports/logger';
import type { Handler } from './handler';
import { failureOf, Refusal } from './refusal';
import { addressOf, expectedBytes, readJson, type ConsoleEnv, type RequestContext } from './requests';

const MIB = 1024 ** 2;

/** A change may hold a record of 8 MiB in base64. */
export const MAX_BODY_BYTES = { query: MIB, change: 12 * MIB };
export const MAX_CALLS_AT_ONCE = 64;
export const MAX_BODY_BYTES_AT_ONCE = 48 * MIB;

type AnyHandler = Handler<'query' | 'change', unknown>;
type AnyHandlers = Readonly<Record<string, AnyHandler>>;

/** The one way to a handler. It bounds the calls, refuses changes if it is read-only, and logs them. */
export class CallRoutes {
  readonly routes = new Hono<ConsoleEnv>();
  private callCount = 0;
  private bodyBytes = 0;
  private readonly changes = new Set<Promise<unknown>>();

  constructor(
    private readonly handlers: AnyHandlers,
    private readonly isReadOnly: boolean,
    private readonly logger: Logger,
  ) {
    this.routes.post('/:name', (context) => this.serve(context, context.req.param('name')));
  }

  /** Of those under way now. */
  async changesEnded(): Promise<void> {
    await Promise.allSettled(this.changes);
  }

  private async serve(context: RequestContext, name: string): Promise<Response> {
    const handler = Object.hasOwn(this.handlers, name) ? this.handlers[name] : undefined;
    if (handler === undefined) throw new Refusal('NOT_FOUND', 'This console has no such call. Reload the page.');
    const bytes = expectedBytes(context, MAX_BODY_BYTES[handler.kind]);
    if (this.callCount >= MAX_CALLS_AT_ONCE || this.bodyBytes + bytes > MAX_BODY_BYTES_AT_ONCE) {
      throw new Refusal('TOO_MANY_REQUESTS', 'The console is busy with other requests. Try again in a moment.');
    }
    this.callCount++;
    this.bodyBytes += bytes;
    try {
      const answer = await (handler.kind === 'query'
        ? handler.answer(await readJson(context, MAX_BODY_BYTES.query), context.req.raw.signal)
        : this.tracked(this.change(context, name, handler)));
      return context.json(answer ?? null);
    } finally {
      this.callCount--;
      this.bodyBytes -= bytes;
    }
  }

  private tracked(change: Promise<unknown>): Promise<unknown> {
    this.changes.add(change);
    return change.finally(() => this.changes.delete(change));
  }

  private async change(context: RequestContext, call: string, handler: AnyHandler): Promise<unknown> {
    const asker = { user: context.get('user') ?? undefined, address: addressOf(context) };
    let subject: string | undefined;
    try {
      if (this.isReadOnly) throw new Refusal('READ_ONLY', 'This console is read-only.');
      const ask = await readJson(context, MAX_BODY_BYTES.change);
      subject = handler.subjectOf(ask);
      const answer = await handler.answer(ask, context.req.raw.signal);
      this.logger.info('Made a change', { call, subject, ...asker, ...handler.outcomeOf?.(answer) });
      return answer;
    } catch (error) {
      // Only the code: a message may quote a setting's value.
      this.logger.warn('A change failed', { call, subject, ...asker, code: failureOf(error).body.code });
      throw error;
    }
  }
}
