import { Hono } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import * as v from 'valibot';
import type { Logger } from '../../ports/logger';
import type { Credentials, Session } from '../api/session';
import { MAX_PASSWORD_LENGTH, MAX_USER_NAME_LENGTH, type ConsoleOptions } from './console-options';
import { checked } from './handler';
import { LOGIN_LIFETIME_MS, Logins } from './logins';
import { Refusal } from './refusal';
import { addressOf, readJson, type ConsoleEnv, type RequestContext } from './requests';
import { text } from './schemas';

const MAX_LOGIN_BYTES = 8 * 1024;
const COOKIE = { path: '/api', httpOnly: true, sameSite: 'Strict' } as const;

const credentials: v.GenericSchema<unknown, Credentials> = v.object({
  name: text(MAX_USER_NAME_LENGTH),
  password: text(MAX_PASSWORD_LENGTH),
});

/** A browser shares a host's cookies among its ports, and two tunnels to two consoles shouldn't log each other out. */
const cookieName = ({ req }: RequestContext): string => `millrace-login-${new URL(req.url).port || 'default'}`;
const tokenOf = (context: RequestContext): string => getCookie(context, cookieName(context)) ?? '';

/** The three routes that need no login, and then the guard of every route that is added after them. */
export function sessionRoutes(options: ConsoleOptions, logger: Logger): Hono<ConsoleEnv> {
  const logins = new Logins(options.users ?? []);
  const sessionOf = (user: string | null): Session => {
    const needsLogin = logins.areNeeded && user === null;
    const clusterAddresses = needsLogin ? [] : (options.clusterAddresses ?? []);
    return { needsLogin, user, isReadOnly: needsLogin || options.isReadOnly, clusterAddresses };
  };
  const routes = new Hono<ConsoleEnv>();
  routes
    .get('/session', (context) => context.json(sessionOf(logins.userOf(tokenOf(context)) ?? null)))
    .post('/login', async (context) => {
      if (!logins.areNeeded) return context.json(sessionOf(null));
      const address = addressOf(context);
      const given = checked(credentials, await readJson(context, MAX_LOGIN_BYTES));
      const token = logins.logIn(given, address);
      if (token === undefined) {
        // An unknown name may be a password in the wrong field.
        logger.warn('Refused a login', { user: logins.knows(given.name) ? given.name : undefined, address });
        throw new Refusal('FORBIDDEN', 'The name or the password is wrong.');
      }
      logins.logOut(tokenOf(context));
      logger.info('Logged in', { user: given.name, address });
      // Behind a proxy, only the page's origin says whether the browser uses HTTPS.
      const secure = context.req.header('Origin')?.startsWith('https:') === true;
      setCookie(context, cookieName(context), token, { ...COOKIE, secure, maxAge: LOGIN_LIFETIME_MS / 1000 });
      return context.json(sessionOf(given.name));
    })
    .post('/logout', (context) => {
      logins.logOut(tokenOf(context));
      deleteCookie(context, cookieName(context), COOKIE);
      return context.json(sessionOf(null));
    })
    .use('*', (context: RequestContext, next) => {
      const user = logins.userOf(tokenOf(context)) ?? null;
      if (logins.areNeeded && user === null) throw new Refusal('LOGIN_NEEDED', 'Log in first.');
      context.set('user', user);
      return next();
    });
  return routes;
}
