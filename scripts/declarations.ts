import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import ts from 'typescript';
import { PROJECT_ROOT, PUBLIC_ENTRIES } from './bundle';

/** Writes the declarations of the package's exports, and of no file that they don't refer to. */
export function writeDeclarations(folder: string): void {
  const sources = new Set(Object.values(PUBLIC_ENTRIES));
  for (const source of sources) {
    const { outputText, diagnostics = [] } = ts.transpileDeclaration(readFileSync(join(PROJECT_ROOT, source), 'utf8'), {
      fileName: source,
      reportDiagnostics: true,
    });
    const [problem] = diagnostics;
    if (problem) throw new Error(`${source}: ${ts.flattenDiagnosticMessageText(problem.messageText, ' ')}`);

    const target = join(folder, posix.relative('src', source).replace(/\.ts$/, '.d.ts'));
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, outputText);
    for (const { fileName } of ts.preProcessFile(outputText).importedFiles) {
      sources.add(posix.join(posix.dirname(source), `${fileName}.ts`));
    }
  }
}
