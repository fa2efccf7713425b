export type JsonObject = Readonly<Record<string, unknown>>;

/** Undefined for anything else. The parser's own error would quote the text, which may be a secret. */
export function parseJsonObject(text: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as JsonObject) : undefined;
  } catch {
    return undefined;
  }
}

/** The header (0) or the claims (1) of a JWT, unverified. */
export function jwtPart(token: string, index: 0 | 1): JsonObject | undefined {
  return parseJsonObject(Buffer.from(token.split('.', 2)[index] ?? '', 'base64url').toString());
}
