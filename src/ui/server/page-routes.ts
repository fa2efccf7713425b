import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Hono } from 'hono';
import { messageOf } from '../../base/millrace-error';

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="7" fill="#0a6e80"/>
<path d="M7 10q3-3 6 0t6 0 6 0M7 16q3-3 6 0t6 0 6 0M7 22q3-3 6 0t6 0 6 0" fill="none" stroke="#fff" stroke-width="2.5" stroke-linecap="round"/></svg>`;

/** Every view is the same page, which reads its own URL. It holds nothing of the cluster, so it needs no login. */
export function pageRoutes(assetsFolder: string): Hono {
  const routes = new Hono();
  const built = (file: string, type: string): string => serve(routes, file, type, readAsset(join(assetsFolder, file)));
  const page = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Millrace</title>
<link rel="icon" href="${serve(routes, 'icon.svg', 'image/svg+xml', ICON)}">
<link rel="stylesheet" href="${built('console.css', 'text/css')}">
<script src="${built('console.js', 'text/javascript')}" defer></script>
<div id="console"></div>
<noscript>The console needs JavaScript.</noscript>
</html>
`;
  routes.get('/assets/*', (context) => context.notFound()).get('*', (context) => context.html(page));
  return routes;
}

function readAsset(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (cause) {
    throw new Error(`A file of the console can't be read (${messageOf(cause)}). Install Millrace again.`, { cause });
  }
}

/** Gives a URL that changes with the content, so that a browser may keep what it gets there for good. */
function serve(routes: Hono, file: string, type: string, content: string): string {
  const version = createHash('sha256').update(content).digest('hex').slice(0, 16);
  let compressed: Uint8Array<ArrayBuffer> | undefined;
  routes.get(`/assets/${file}`, (context) => {
    const headers = {
      'Content-Type': `${type}; charset=utf-8`,
      'Cache-Control': context.req.query('v') === version ? 'max-age=31536000, immutable' : 'no-cache',
      ETag: `W/"${version}"`,
      Vary: 'Accept-Encoding',
    };
    if (context.req.header('If-None-Match')?.includes(`"${version}"`)) return context.body(null, 304, headers);
    const takesGzip = /\bgzip\b(?!\s*;\s*q=0(?:\.0*)?\s*(?:,|$))/i.test(context.req.header('Accept-Encoding') ?? '');
    if (!takesGzip) return context.body(content, 200, headers);
    compressed ??= new Uint8Array(gzipSync(content));
    return context.body(compressed, 200, { ...headers, 'Content-Encoding': 'gzip' });
  });
  return `/assets/${file}?v=${version}`;
}
