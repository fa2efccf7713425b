import { Hono } from 'hono';
import type { Logger } from '../../ports/logger';
import type { Handler } from './handler';
import { Refusal } from './refusal';

export type AnyHandlers = Readonly<Record<string, Handler<'query' | 'change', unknown>>>;

export function callRoutes(handlers: AnyHandlers, isReadOnly: boolean, logger: Logger): Hono {
  const routes = new Hono();
  routes.post('/:name', async (context) => {
    const name = context.req.param('name');
    const handler = Object.hasOwn(handlers, name) ? handlers[name] : undefined;
    if (handler === undefined) throw new Refusal('NOT_FOUND', 'This console has no such call. Reload the page.');
    if (handler.kind !== 'query' && isReadOnly) throw new Refusal('READ_ONLY', 'This console is read-only.');
    const ask = await context.req.json<unknown>().catch(() => {
      throw new Refusal('INVALID_REQUEST', 'The request is not JSON.');
    });
    if (handler.kind === 'change') logger.info('Asked for a change', { call: name, subject: handler.subjectOf(ask) });
    return context.json((await handler.answer(ask, context.req.raw.signal)) ?? null);
  });
  return routes;
}
