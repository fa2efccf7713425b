import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Hono } from 'hono';

const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Millrace</title>
<link rel="stylesheet" href="/assets/console.css">
<script src="/assets/console.js" defer></script>
<div id="console"></div>
<noscript>The console needs JavaScript.</noscript>
</html>
`;

const ASSET_TYPES = { 'console.js': 'text/javascript; charset=utf-8', 'console.css': 'text/css; charset=utf-8' };

/** Every view is the same page, which reads its own URL. */
export function pageRoutes(assetsFolder: string): Hono {
  const routes = new Hono();
  for (const [file, type] of Object.entries(ASSET_TYPES)) {
    const content = readFileSync(join(assetsFolder, file), 'utf8');
    routes.get(`/assets/${file}`, (context) => context.body(content, 200, { 'Content-Type': type }));
  }
  routes.get('*', (context) => context.html(PAGE));
  return routes;
}
