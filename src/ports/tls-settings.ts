import { MillraceError } from '../base/millrace-error';
import type { Setting, SettingValues } from '../base/settings/setting-table';
import { anyText, listOf, oneOf, refusal, secret, splitList, type SettingType } from '../base/settings/setting-types';
import type { Store, StorePart, TlsOptions } from './tls';

const USABLE_PROTOCOLS = ['TLSv1.2', 'TLSv1.3'] as const;
const TLS_13_SUITE = /^TLS_(?:AES_128_GCM_SHA256|AES_256_GCM_SHA384|CHACHA20_POLY1305_SHA256)$/;
const TLS_12_SUITE =
  /^TLS_(?:(?:ECDHE_ECDSA|ECDHE_RSA|DHE_RSA|RSA)_WITH_AES_(?:128_GCM_SHA256|256_GCM_SHA384|(?:128|256)_CBC_SHA|128_CBC_SHA256)|(?:ECDHE_ECDSA|ECDHE_RSA)_WITH_AES_256_CBC_SHA384|(?:DHE_RSA|RSA)_WITH_AES_256_CBC_SHA256|(?:ECDHE_ECDSA|ECDHE_RSA|DHE_RSA)_WITH_CHACHA20_POLY1305_SHA256)$/;
/** Java lists this signal among the suites. */
const RENEGOTIATION_SIGNAL = 'TLS_EMPTY_RENEGOTIATION_INFO_SCSV';

const storeType: SettingType<string> = {
  kind: 'string',
  accepts: 'one of JKS, PKCS12, PEM',
  parse(text) {
    return /^(?:JKS|PKCS12|PEM)$/i.test(text) ? { value: text.toUpperCase(), text } : refusal(this.accepts, text);
  },
};

/** Older files list the older versions too, which Java has turned off as well. */
const protocolList: SettingType<readonly string[]> = {
  kind: 'list',
  accepts: 'a list of TLSv1.2, TLSv1.3',
  parse(text) {
    const parsed = listOf(...USABLE_PROTOCOLS, 'TLSv1.1', 'TLSv1').parse(text);
    if ('problem' in parsed) return refusal(this.accepts, text);
    const value = USABLE_PROTOCOLS.filter((protocol) => text === '' || parsed.value.includes(protocol));
    return value.length > 0 ? { value, text: parsed.text } : refusal(this.accepts, text, 'Older versions are unsafe.');
  },
};

const suiteList: SettingType<readonly string[]> = {
  kind: 'list',
  accepts: "a list of AES and ChaCha20 suites, by Java's names",
  parse(text) {
    const items = splitList(text).filter((item) => item !== '');
    const value = items.filter((item) => item !== RENEGOTIATION_SIGNAL);
    const unknown = value.find((suite) => !TLS_13_SUITE.test(suite) && !TLS_12_SUITE.test(suite));
    if (unknown === undefined) return { value, text: items.join(',') };
    return refusal(this.accepts, unknown, 'Write it like TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384, or remove it.');
  },
};

const identification: SettingType<string> = {
  kind: 'string',
  accepts: 'https, or empty',
  parse(text) {
    return /^(?:https)?$/i.test(text) ? { value: text.toLowerCase(), text } : refusal(this.accepts, text);
  },
};

/** Those that brokers and clients share. */
export const TLS_SETTINGS = {
  'ssl.keystore.location': {
    type: anyText,
    default: null,
    description: 'A PKCS#12 or PEM file with the private key and its certificates.',
  },
  'ssl.keystore.password': { type: secret, default: null, description: 'The password of a PKCS#12 key store.' },
  'ssl.keystore.type': { type: storeType, default: 'JKS', description: "No effect: the store's content decides." },
  'ssl.keystore.key': { type: secret, default: null, description: 'The private key as PEM, in the place of a file.' },
  'ssl.keystore.certificate.chain': {
    type: secret,
    default: null,
    description: "That key's certificate and those of its issuers, as PEM.",
  },
  'ssl.key.password': {
    type: secret,
    default: null,
    description: "The password of an encrypted private key. Unset, it is the key store's.",
  },
  'ssl.truststore.location': {
    type: anyText,
    default: null,
    description:
      "A PKCS#12, PEM or DER file with the certificates to trust. Without a trust store, Node's public authorities are trusted.",
  },
  'ssl.truststore.password': { type: secret, default: null, description: 'The password of a PKCS#12 trust store.' },
  'ssl.truststore.type': { type: storeType, default: 'JKS', description: "No effect: the store's content decides." },
  'ssl.truststore.certificates': {
    type: secret,
    default: null,
    description: 'The certificates to trust as PEM, in the place of a file.',
  },
  'ssl.enabled.protocols': { type: protocolList, default: 'TLSv1.2,TLSv1.3', description: 'The versions to allow.' },
  'ssl.protocol': {
    type: oneOf('TLS', ...USABLE_PROTOCOLS),
    default: 'TLSv1.3',
    description: 'No effect: ssl.enabled.protocols decides.',
  },
  'ssl.cipher.suites': {
    type: suiteList,
    default: '',
    description: "The cipher suites to allow, best first. Empty, they are Node's.",
  },
  'ssl.endpoint.identification.algorithm': {
    type: identification,
    default: 'https',
    description: "With https, a broker's certificate must name the host that was dialled. Empty turns the check off.",
  },
} as const satisfies Record<string, Setting>;

export type TlsSettingValues = SettingValues<typeof TLS_SETTINGS>;
type TlsSettingName = keyof typeof TLS_SETTINGS;

/** `nameOf` gives a setting's name as the user knows it. Throws a MillraceError for settings that don't go together. */
export function tlsOptionsOf(
  values: TlsSettingValues,
  nameOf: (name: TlsSettingName) => string = (name) => name,
): TlsOptions {
  const invalid = (problem: string): MillraceError => new MillraceError('INVALID_SETTING', problem);
  const file = (name: TlsSettingName, path: string | null): StorePart[] =>
    path ? [{ setting: nameOf(name), path }] : [];
  const inline = (name: TlsSettingName, content: string | null): StorePart[] =>
    content ? [{ setting: nameOf(name), content }] : [];
  const password = (name: TlsSettingName, value: string | null): Store['password'] => ({
    setting: nameOf(name),
    value: value ?? undefined,
  });
  const either = (files: StorePart[], texts: StorePart[]): StorePart[] => {
    const [[one], [other]] = [files, texts];
    if (one && other) throw invalid(`${one.setting} and ${other.setting} are both set. Keep one of the two.`);
    return [...files, ...texts];
  };

  const key = inline('ssl.keystore.key', values.sslKeystoreKey);
  const chain = inline('ssl.keystore.certificate.chain', values.sslKeystoreCertificateChain);
  const keyParts = either(file('ssl.keystore.location', values.sslKeystoreLocation), [...key, ...chain]);
  if (key.length !== chain.length) {
    throw invalid(
      `${nameOf('ssl.keystore.key')} and ${nameOf('ssl.keystore.certificate.chain')} go together. Set both.`,
    );
  }
  const trustParts = either(
    file('ssl.truststore.location', values.sslTruststoreLocation),
    inline('ssl.truststore.certificates', values.sslTruststoreCertificates),
  );
  const keyStore = {
    parts: keyParts,
    password: password('ssl.keystore.password', values.sslKeystorePassword),
    keyPassword: password('ssl.key.password', values.sslKeyPassword),
  };
  const trustStore = { parts: trustParts, password: password('ssl.truststore.password', values.sslTruststorePassword) };
  return {
    keyStore: keyParts.length > 0 ? keyStore : undefined,
    trustStore: trustParts.length > 0 ? trustStore : undefined,
    protocols: values.sslEnabledProtocols,
    cipherSuites: values.sslCipherSuites,
    checksHostName: values.sslEndpointIdentificationAlgorithm !== '',
  };
}
