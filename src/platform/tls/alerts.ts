import { createCipheriv, createHmac, type CipherGCMTypes } from 'node:crypto';

export const Alert = {
  UNEXPECTED_MESSAGE: 10,
  BAD_CERTIFICATE: 42,
  UNSUPPORTED_CERTIFICATE: 43,
  CERTIFICATE_EXPIRED: 45,
  UNKNOWN_CA: 48,
  ACCESS_DENIED: 49,
} as const;

export const RecordType = { ALERT: 21, HANDSHAKE: 22, APPLICATION_DATA: 23 } as const;

const FATAL = 2;
const TAG_BYTES = 16;
const NONCE_BYTES = 12;

const SUITES = new Map<string, [cipher: string, keyBytes: number, hash: string]>([
  ['TLS_AES_128_GCM_SHA256', ['aes-128-gcm', 16, 'sha256']],
  ['TLS_AES_256_GCM_SHA384', ['aes-256-gcm', 32, 'sha384']],
  ['TLS_CHACHA20_POLY1305_SHA256', ['chacha20-poly1305', 32, 'sha256']],
]);

function recordHeader(type: number, length: number): Buffer {
  return Buffer.from([type, 3, 3, 0, length]);
}

/** As it is sent before this end has begun to encrypt. */
export function plainAlert(alert: number): Buffer {
  return Buffer.concat([recordHeader(RecordType.ALERT, 2), Buffer.from([FATAL, alert])]);
}

/**
 * As the first record under a traffic secret of TLS 1.3 (RFC 8446, 5.2 and 7.3). Node judges a certificate only after
 * OpenSSL has let it pass, and has no call to send an alert. Without one, a client takes a refusal for a lost
 * connection and tries again for ever.
 */
export function sealedAlert(alert: number, suite: string, secret: Buffer): Buffer | undefined {
  const parameters = SUITES.get(suite);
  if (parameters === undefined) return undefined;
  const [name, keyBytes, hash] = parameters;
  const expand = (label: string, length: number): Buffer => {
    const text = Buffer.from(`tls13 ${label}`);
    const info = Buffer.concat([Buffer.from([0, length, text.length]), text, Buffer.from([0, 1])]);
    return createHmac(hash, secret).update(info).digest().subarray(0, length);
  };
  const content = Buffer.from([FATAL, alert, RecordType.ALERT]);
  const header = recordHeader(RecordType.APPLICATION_DATA, content.length + TAG_BYTES);
  const options = { authTagLength: TAG_BYTES };
  const cipher = createCipheriv(name as CipherGCMTypes, expand('key', keyBytes), expand('iv', NONCE_BYTES), options);
  cipher.setAAD(header, { plaintextLength: content.length });
  return Buffer.concat([header, cipher.update(content), cipher.final(), cipher.getAuthTag()]);
}
