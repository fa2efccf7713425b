import { createPrivateKey, X509Certificate, type KeyObject } from 'node:crypto';
import type { Store } from '../../ports/tls';
import { decryptedKey, plainKey } from './private-key';
import { StoreProblem, type StoreContent } from './store-content';

const BOUNDARY = /-----(BEGIN|END) ([A-Z\d ]{1,40})-----/g;
const OLD_ENCRYPTION = /Proc-Type:\s*4,ENCRYPTED\s*DEK-Info:\s*([\w-]+),([\dA-F]{32}|[\dA-F]{16})/i;

export function isPem(text: string): boolean {
  return text.includes('-----BEGIN ');
}

/** Line ends may be anything: in a properties file they become spaces or vanish, and a variable may spell them `\n`. */
export function readPem(text: string, store: Store, wantsKeys: boolean): StoreContent {
  const content: StoreContent = { keys: [], certificates: [], issuers: [] };
  for (const [label, body] of blocksOf(text.replace(/\\[rn]/g, '\n').replace(/[^\S\n]/g, ' '))) {
    if (/^(?:TRUSTED |X509 )?CERTIFICATE$/.test(label)) content.certificates.push(certificateOf(body));
    else if (label.endsWith('PRIVATE KEY') && wantsKeys) content.keys.push(keyOf(label, body, store));
  }
  return content;
}

function* blocksOf(text: string): Generator<[label: string, body: string]> {
  let open: { label: string; start: number } | undefined;
  const cutShort = (label: string): StoreProblem => new StoreProblem(`has a ${label} that is cut short.`);
  for (const { 0: boundary, 1: side, 2: label = '', index } of text.matchAll(BOUNDARY)) {
    if (side === 'BEGIN' && open === undefined) {
      open = { label, start: index + boundary.length };
    } else if (side === 'END' && open?.label === label) {
      yield [label, text.slice(open.start, index)];
      open = undefined;
    } else {
      throw cutShort(open?.label ?? label);
    }
  }
  if (open !== undefined) throw cutShort(open.label);
}

function certificateOf(body: string): X509Certificate {
  try {
    return new X509Certificate(tidied('TRUSTED CERTIFICATE', body));
  } catch {
    throw new StoreProblem('has a damaged certificate.');
  }
}

function keyOf(label: string, body: string, store: Store): KeyObject {
  if (label.startsWith('OPENSSH')) throw new StoreProblem('has a key in the format of SSH. Give it as PKCS#8.');
  const [header, cipher, iv] = OLD_ENCRYPTION.exec(body) ?? [];
  if (header === undefined && !label.startsWith('ENCRYPTED')) return plainKey({ key: tidied(label, body) });
  const key =
    header === undefined
      ? tidied(label, body)
      : tidied(label, body.replace(header, ''), `Proc-Type: 4,ENCRYPTED\nDEK-Info: ${cipher ?? ''},${iv ?? ''}\n\n`);
  return decryptedKey(store, (passphrase) => {
    try {
      return createPrivateKey({ key, passphrase });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_OSSL_EVP_UNSUPPORTED') throw error;
      throw new StoreProblem(
        'has a private key under a cipher that is too old. Encrypt it anew: openssl pkcs8 -topk8 -v2 aes256 -provider legacy -provider default -in old.pem -out new.pem',
      );
    }
  });
}

function tidied(label: string, body: string, headers = ''): string {
  const lines = body.replace(/\s+/g, '').replace(/.{1,64}/g, '$&\n');
  return `-----BEGIN ${label}-----\n${headers}${lines}-----END ${label}-----\n`;
}
