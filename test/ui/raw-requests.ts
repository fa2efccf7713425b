import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { request as secureRequest } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

interface Sending {
  readonly method?: string;
  /** Undefined leaves one out. */
  readonly headers?: Record<string, string | undefined>;
  readonly body?: unknown;
  readonly ca?: string;
}

/** Unlike fetch, it sends any header, and leaves the body to the caller. A POST is by default as a page makes it. */
export function open(url: string, path: string, { method = 'GET', headers, ca }: Sending = {}) {
  const all = { ...(method === 'GET' ? {} : { Origin: url, 'Content-Type': 'application/json' }), ...headers };
  const sent = (url.startsWith('https:') ? secureRequest : request)(url + path, {
    method,
    headers: Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined)),
    agent: false,
    ca,
  });
  sent.on('error', () => undefined);
  onTestFinished(() => void sent.destroy());
  const reply = async () => {
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    const bytes = await buffer(response);
    const text = bytes.toString();
    const json = response.headers['content-type']?.includes('json') && text !== '' ? JSON.parse(text) : undefined;
    return { status: response.statusCode, headers: response.headers, bytes, text, json };
  };
  return { sent, reply };
}

export function send(url: string, path: string, sending: Sending = {}) {
  const { body } = sending;
  const { sent, reply } = open(url, path, { method: body === undefined ? 'GET' : 'POST', ...sending });
  sent.end(body === undefined || typeof body === 'string' ? body : JSON.stringify(body));
  return reply();
}

/** Gives the headers of a browser that has logged in. */
export async function logIn(url: string, name: string, password: string, sending: Sending = {}) {
  const { headers, text } = await send(url, '/api/login', { body: { name, password }, ...sending });
  if (headers['set-cookie'] === undefined) throw new Error(text);
  return { Cookie: headers['set-cookie'][0]!.split(';')[0]! };
}
