import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { describe, expect, test } from 'vitest';
import { PROJECT_ROOT, PUBLIC_ENTRIES } from '../../scripts/bundle';

const filesIn = (folder: string) => readdirSync(join(PROJECT_ROOT, folder)).map((name) => join(folder, name));
const pagesLike = (pattern: RegExp) => filesIn('docs').filter((path) => pattern.test(path));
const read = (path: string) => readFileSync(join(PROJECT_ROOT, path), 'utf8');
const parse = (path: string) => ts.createSourceFile(path, read(path), ts.ScriptTarget.Latest);

/** Where each entry's types are declared, and the pages that describe it. */
const SURFACES: Record<keyof typeof PUBLIC_ENTRIES, { declarations: string[]; pages: string[] }> = {
  client: { declarations: filesIn('src/client/api'), pages: pagesLike(/\b(client|producer|consumer|admin)\b/) },
  broker: { declarations: ['src/entry/broker-options.ts'], pages: ['docs/embedding.md'] },
  streams: { declarations: filesIn('src/streams/api'), pages: ['docs/streams.md', ...filesIn('docs/streams')] },
  testing: { declarations: filesIn('src/testing/api'), pages: ['docs/test-kit.md'] },
};

/** Standard Schema's own shape, which its libraries supply. */
const FOREIGN_TYPES = ['StandardSchema', 'Validation'];

/** Only code counts: in a sentence, `Election` or `path` may be just a word. */
function namesInCode(pages: string[]) {
  const code = pages.flatMap((page) => read(page).match(/```[^]*?```|`[^`]+`/g) ?? []);
  return new Set(code.join(' ').match(/\w+/g));
}

function exportsOf(path: string): string[] {
  return parse(path).statements.flatMap((statement) => {
    if (ts.isExportDeclaration(statement)) {
      const { exportClause, moduleSpecifier } = statement;
      if (!exportClause) return exportsOf(join(dirname(path), `${(moduleSpecifier as ts.StringLiteral).text}.ts`));
      return (ts.isNamedExports(exportClause) ? exportClause.elements : [exportClause]).map(({ name }) => name.text);
    }
    const modifiers = ts.canHaveModifiers(statement) ? ts.getModifiers(statement) : undefined;
    if (!modifiers?.some(({ kind }) => kind === ts.SyntaxKind.ExportKeyword)) return [];
    const declarations = ts.isVariableStatement(statement) ? statement.declarationList.declarations : [statement];
    return declarations.map((declaration) => (declaration as { name: ts.Identifier }).name.text);
  });
}

function membersOf(path: string) {
  const names: string[] = [];
  const visit = (node: ts.Node) => {
    const isType = ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node);
    if (isType && FOREIGN_TYPES.includes(node.name.text)) return;
    if (ts.isTypeElement(node) && node.name && ts.isIdentifier(node.name)) names.push(node.name.text);
    ts.forEachChild(node, visit);
  };
  visit(parse(path));
  return names;
}

describe.each(Object.entries(PUBLIC_ENTRIES))('the docs of the %s entry', (entry, source) => {
  const { declarations, pages } = SURFACES[entry as keyof typeof SURFACES];
  const documented = namesInCode(pages);

  test.each([
    ['value and type that it exports', exportsOf(source)],
    ['method, option and field of its types', declarations.flatMap(membersOf)],
  ])('name every %s', (_what, names) => {
    expect(names).not.toEqual([]);
    expect(names.filter((name) => !documented.has(name))).toEqual([]);
  });
});
