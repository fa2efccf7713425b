import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const FOLDERS = ['bench', 'bin', 'config', 'docs', 'examples', 'scripts', 'src', 'test'];

/** From the root. A folder ends in a slash. */
const pathsIn = (folder: string): string[] =>
  readdirSync(ROOT + folder, { withFileTypes: true }).flatMap((entry) => {
    const path = folder + entry.name;
    if (!entry.isDirectory()) return path;
    return entry.name === 'node_modules' ? [] : [`${path}/`, ...pathsIn(`${path}/`)];
  });

const PATHS = [...readdirSync(ROOT), ...FOLDERS.flatMap((folder) => [`${folder}/`, ...pathsIn(`${folder}/`)])];
const PAGES = ['README.md', ...PATHS.filter((path) => /^docs\/.*\.md$/.test(path))];

const textOf = (path: string) => readFileSync(ROOT + path, 'utf8');
const proseOf = (page: string) => textOf(page).replace(/^ *```.*?^ *```$/gms, '');

/** What the pattern's first group finds in the files, of which there must be some. */
function mentions(files: string[], read: (file: string) => string, pattern: RegExp) {
  const found = files.flatMap((file) => Array.from(read(file).matchAll(pattern), ([, name]) => ({ file, name })));
  expect(found).not.toEqual([]);
  return found;
}

/** As GitHub makes them: a heading that repeats gets a number. */
function anchorsOf(page: string) {
  const names = Array.from(proseOf(page).matchAll(/^#+ (.*)$/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
  return names.map((name, index) => {
    const repeats = names.slice(0, index).filter((earlier) => earlier === name).length;
    return repeats === 0 ? name : `${name}-${repeats}`;
  });
}

test('each link in the docs leads to a file, and to a heading that it has', () => {
  const anchors = new Map(PAGES.map((page) => [page, anchorsOf(page)]));
  const withoutCode = (page: string) => proseOf(page).replace(/`[^`]*`/g, '');
  const broken = mentions(PAGES, withoutCode, /\]\((?!https?:)([^)\s]+)\)/g).filter(({ file, name }) => {
    const [path, anchor] = name.split('#');
    const target = path === '' ? file : posix.join(posix.dirname(file), path);
    return anchor === undefined ? !existsSync(ROOT + target) : !anchors.get(target)?.includes(anchor);
  });
  expect(broken).toEqual([]);
});

test('each path from the root that the docs name exists, in their commands too', () => {
  const pattern = new RegExp(`(?<![\\w./-])((?:${FOLDERS.join('|')})/[\\w./-]*[\\w/])(?![\\w./-]*[*<])`, 'g');
  // A test command takes the start of a file's name too.
  const isTestFilter = (name: string) => PATHS.some((path) => path.startsWith(`${name}-`) && path.endsWith('.test.ts'));
  const named = mentions(PAGES, textOf, pattern);
  expect(named.filter(({ name }) => !existsSync(ROOT + name) && !isTestFilter(name))).toEqual([]);
});

test('each source file or folder that the docs name by the end of its path exists', () => {
  // That page names the folders of other projects.
  const pages = PAGES.filter((page) => page !== 'docs/compatibility.md');
  const named = mentions(pages, proseOf, /`(\w[\w./-]*(?:\.tsx?|\/))`/g);
  expect(named.filter(({ name }) => !PATHS.some((path) => `/${path}`.endsWith(`/${name}`)))).toEqual([]);
});

test('each page that a message or a sample file sends its reader to exists', () => {
  const files = PATHS.filter((path) => /^(src|config)\/.*[^/]$/.test(path));
  expect(mentions(files, textOf, /\b(docs\/[\w/-]+\.md)/g).filter(({ name }) => !PAGES.includes(name))).toEqual([]);
});
