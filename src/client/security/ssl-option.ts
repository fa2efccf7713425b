import type { StorePart, TlsOptions } from '../../ports/tls';
import { checkNames, checkText, invalidArgument, isBytes, isObject, kindOf } from '../arguments';

/** The stores that the option `ssl` gives. Those that it leaves out are absent. */
export function storesOf(caller: string, ssl: unknown): Pick<TlsOptions, 'keyStore' | 'trustStore'> {
  if (ssl === undefined || ssl === true) return {};
  if (!isObject(ssl)) throw invalidArgument(caller, `ssl must be true, false or an object, got ${kindOf(ssl)}.`);
  if ('rejectUnauthorized' in ssl) {
    const advice = "Trust the broker's certificate with ssl.ca. sslEndpointIdentificationAlgorithm: '' skips its name.";
    throw invalidArgument(caller, `ssl has no rejectUnauthorized, and a broker is always verified. ${advice}`);
  }
  checkNames(`${caller}: ssl`, ssl, ['ca', 'cert', 'key', 'pfx', 'passphrase']);
  const partsOf = (name: string): StorePart[] =>
    [ssl[name] ?? []].flat().map((content: unknown) => partOf(caller, `ssl.${name}`, content));
  const [ca, cert, key, pfx] = [partsOf('ca'), partsOf('cert'), partsOf('key'), partsOf('pfx')];
  // Otherwise it would trust every public authority.
  if (ssl.ca !== undefined && ca.length === 0) throw invalidArgument(caller, 'ssl.ca holds no certificate.');
  if (cert.length > 0 !== key.length > 0) throw invalidArgument(caller, 'ssl.cert and ssl.key go together. Give both.');
  if (pfx.length > 0 && key.length > 0) throw invalidArgument(caller, 'give ssl.pfx, or ssl.cert and ssl.key.');
  const setting = 'ssl.passphrase';
  const value = ssl.passphrase === undefined ? undefined : checkText(caller, setting, ssl.passphrase);
  const [parts, password] = [[...key, ...cert, ...pfx], { setting, value }];
  return {
    ...(ca.length > 0 && { trustStore: { parts: ca } }),
    ...(parts.length > 0 && { keyStore: { parts, password, keyPassword: password } }),
  };
}

function partOf(caller: string, setting: string, content: unknown): StorePart {
  if (isBytes(content) || (typeof content === 'string' && content.includes('-----BEGIN'))) return { setting, content };
  const got = typeof content === 'string' ? 'a string that is no PEM' : kindOf(content);
  throw invalidArgument(caller, `${setting} must be a file's content, as from readFileSync, got ${got}.`);
}
