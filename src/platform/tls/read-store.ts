import { X509Certificate } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { messageOf, MillraceError } from '../../base/millrace-error';
import { mayHoldSecret } from '../../base/settings/quoted';
import { decodeText } from '../../base/text-decoding';
import type { Store, StorePart } from '../../ports/tls';
import { childAt, decodeDer, MalformedDerError } from './der';
import { isPem, readPem } from './pem';
import { readPkcs12 } from './pkcs12';
import { StoreProblem, type StoreContent } from './store-content';

const MAX_STORE_BYTES = 4 * 1024 * 1024;
const DER_SEQUENCE = 0x30;
const HOW_TO_CONTINUE = 'In a properties file, end each of its lines but the last with a backslash.';
const JAVA_FORMATS = new Map([
  ['feedfeed', 'JKS'],
  ['cececece', 'JCEKS'],
]);

const FILE_PROBLEMS: Readonly<Record<string, string>> = {
  ENOENT: 'does not exist.',
  ENOTDIR: 'does not exist.',
  EACCES: 'may not be read by this user.',
  ENAMETOOLONG: 'is too long for a path.',
  ERR_INVALID_ARG_VALUE: 'is not a path.',
};

export function storeError(parts: readonly StorePart[], problem: string): MillraceError {
  const names = parts.map((part) =>
    'path' in part && !isMisplaced(part.path)
      ? `${part.setting} (${JSON.stringify(resolve(part.path))})`
      : part.setting,
  );
  return new MillraceError('INVALID_SETTING', `${names.join(' with ')} ${problem}`);
}

/** A trust store's keys are left shut. */
export function readStore(store: Store, wantsKeys: boolean): StoreContent {
  const contents = store.parts.map((part) => {
    try {
      return readPart(part, store, wantsKeys);
    } catch (error) {
      if (error instanceof StoreProblem) {
        const isOneLine = 'content' in part && /^-----BEGIN [A-Z ]+-----$/.test(String(part.content));
        throw storeError([part], isOneLine ? `${error.message} ${HOW_TO_CONTINUE}` : error.message);
      }
      if (!(error instanceof MalformedDerError)) throw error;
      throw storeError([part], 'is damaged, or is neither PEM, PKCS#12 nor a DER certificate.');
    }
  });
  return {
    keys: contents.flatMap(({ keys }) => keys),
    certificates: contents.flatMap(({ certificates }) => certificates),
    issuers: contents.flatMap(({ issuers }) => issuers),
  };
}

function readPart(part: StorePart, store: Store, wantsKeys: boolean): StoreContent {
  const bytes = 'path' in part ? readFile(part.path) : Buffer.from(part.content);
  if (bytes.length > MAX_STORE_BYTES) throw tooLarge();
  if (bytes.length === 0) throw new StoreProblem('is empty.');
  const javaFormat = JAVA_FORMATS.get(bytes.toString('hex', 0, 4));
  if (javaFormat !== undefined) throw conversionProblem(javaFormat, 'path' in part ? part.path : 'store.jks');
  const text = textOf(bytes);
  if (text !== undefined && isPem(text)) return readPem(text, store, wantsKeys);
  if (text !== undefined || bytes[0] !== DER_SEQUENCE) {
    throw new StoreProblem(
      'path' in part
        ? 'is neither PEM, PKCS#12 nor a DER certificate.'
        : 'must be the PEM text itself, which starts with "-----BEGIN".',
    );
  }
  const der = decodeDer(bytes);
  // PKCS#12 starts with its version, and a certificate with its body.
  if (!childAt(der, 0).constructed) return readPkcs12(der, store, wantsKeys);
  try {
    return { keys: [], certificates: [new X509Certificate(bytes)], issuers: [] };
  } catch (cause) {
    throw new MalformedDerError('not a certificate', { cause });
  }
}

function readFile(path: string): Buffer {
  if (isPem(path)) throw new StoreProblem('must be a path, and holds PEM text.');
  try {
    const stats = statSync(path);
    // Reading a pipe or a device might never end.
    if (!stats.isFile()) throw new StoreProblem(stats.isDirectory() ? 'is a folder.' : 'is not a plain file.');
    if (stats.size > MAX_STORE_BYTES) throw tooLarge();
    return readFileSync(path);
  } catch (error) {
    if (error instanceof StoreProblem) throw error;
    const { code } = error as NodeJS.ErrnoException;
    throw new StoreProblem(FILE_PROBLEMS[code ?? ''] ?? `can't be read (${code ?? messageOf(error)}).`);
  }
}

function textOf(bytes: Buffer): string | undefined {
  try {
    return decodeText(bytes, '');
  } catch {
    return undefined;
  }
}

function isMisplaced(path: string): boolean {
  return isPem(path) || mayHoldSecret(path);
}

function tooLarge(): StoreProblem {
  return new StoreProblem('is over the limit of 4 MiB for a store.');
}

function conversionProblem(format: string, path: string): StoreProblem {
  const word = (text: string): string => (/^[\w./:\\-]+$/.test(text) ? text : JSON.stringify(text));
  const target = `${path.replace(/\.(?:jks|jceks)$/i, '')}.p12`;
  const command = `keytool -importkeystore -srckeystore ${word(path)} -srcstoretype ${format} -destkeystore ${word(target)} -deststoretype PKCS12`;
  return new StoreProblem(
    `is a ${format} file, which Millrace can't read. Convert it, and name the new file: ${command}`,
  );
}
