import { Hono, type MiddlewareHandler } from 'hono';
import type { Logger } from '../../ports/logger';
import type { ConsoleOptions } from './console-options';
import { failureOf, Refusal } from './refusal';
import type { ConsoleEnv } from './requests';
import { sessionRoutes } from './session-routes';
import { hostCheck, originCheck } from './site-check';

interface ConsoleRoutes {
  readonly calls: Hono<ConsoleEnv>;
  readonly downloads: Hono;
  readonly pages: Hono;
}

function nothingThere(): never {
  throw new Refusal('NOT_FOUND', 'This console has nothing at that address.');
}

/** Hono would run a download for a HEAD too, and drop its body unread. */
const onlyGet: MiddlewareHandler = (context, next) => (context.req.method === 'GET' ? next() : nothingThere());

/** The order is the guard: a request passes each line above the one that answers it. */
export function consoleApp(routes: ConsoleRoutes, options: ConsoleOptions, logger: Logger): Hono<ConsoleEnv> {
  const app = new Hono<ConsoleEnv>();
  app
    .use('*', hostCheck(options))
    .use('/api/*', originCheck(options))
    .route('/api', sessionRoutes(options, logger))
    .route('/api/calls', routes.calls)
    .use('/api/downloads/*', onlyGet)
    .route('/api/downloads', routes.downloads)
    .all('/api/*', nothingThere)
    .route('/', routes.pages)
    .notFound(nothingThere)
    .onError((error, context) => {
      const { status, body } = failureOf(error);
      const { path, raw } = context.req;
      if (status === 500 && !raw.signal.aborted) logger.error('A call failed', { path, error: error.stack });
      return path.startsWith('/api') ? context.json(body, status) : context.text(body.message, status);
    });
  return app;
}
