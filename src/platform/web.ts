import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import type * as Http from 'node:http';
import type { Readable } from 'node:stream';
import type { ConnectionOptions } from 'node:tls';
import type { TlsContext } from '../ports/tls';
import type { Web, WebReply, WebRequest } from '../ports/web';
import { loadPackage } from './load-package';
import { asNodeContext } from './tls/node-tls-context';

export const systemWeb: Web = {
  async request(request) {
    const ending = new AbortController();
    const end = (): void => ending.abort();
    const timer = setTimeout(end, request.timeoutMs);
    request.signal?.addEventListener('abort', end);
    try {
      request.signal?.throwIfAborted();
      return await exchange(request, ending.signal);
    } catch (error) {
      if (!ending.signal.aborted || request.signal?.aborted) throw error;
      throw new Error(`no whole reply came within ${request.timeoutMs} ms`, { cause: error });
    } finally {
      clearTimeout(timer);
      request.signal?.removeEventListener('abort', end);
    }
  },
};

async function exchange(
  { url, headers = {}, body, maxBytes, tls }: WebRequest,
  signal: AbortSignal,
): Promise<WebReply> {
  const target = new URL(url);
  if (target.protocol === 'file:') {
    return { status: 200, body: await textOf(createReadStream(target, { signal }), maxBytes) };
  }
  const http = loadPackage(target.protocol === 'https:' ? 'node:https' : 'node:http') as typeof Http;
  // Requests are minutes apart, so no connection is kept.
  const options = { method: body === undefined ? 'GET' : 'POST', headers, signal, agent: false };
  const outgoing = http.request(target, { ...options, ...(tls && securedBy(tls)) });
  // Once the reply has begun, its own stream reports a failure.
  outgoing.on('error', () => undefined).end(body);
  const [incoming] = (await once(outgoing, 'response', { signal })) as [Http.IncomingMessage];
  return { status: incoming.statusCode ?? 0, body: await textOf(incoming, maxBytes) };
}

function securedBy(tls: TlsContext): ConnectionOptions {
  const { secureContext, checksHostName } = asNodeContext(tls);
  return checksHostName ? { secureContext } : { secureContext, checkServerIdentity: () => undefined };
}

async function textOf(stream: Readable, maxBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    length += chunk.length;
    if (length > maxBytes) throw new Error(`the reply is over the limit of ${maxBytes} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
