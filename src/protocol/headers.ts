import { apiVersionsApi } from './apis/api-versions';
import type { Codec } from './schema/api';
import type { Reader } from './wire/reader';
import type { Writer } from './wire/writer';

interface RequestHeader {
  readonly apiKey: number;
  readonly apiVersion: number;
  readonly correlationId: number;
  readonly clientId: string | null;
}

/** What a header needs to know of the body that follows it. A codec is one. */
export type BodyFormat = Pick<Codec, 'apiKey' | 'version' | 'flexible'>;

/** Reads the part that is alike in all versions. Once it has told the codec, call `finishRequestHeader`. */
export function readRequestHeader(reader: Reader): RequestHeader {
  const apiKey = reader.int16();
  const apiVersion = reader.int16();
  const correlationId = reader.int32();
  const clientIdBytes = reader.int16();
  return { apiKey, apiVersion, correlationId, clientId: clientIdBytes < 0 ? null : reader.string(clientIdBytes) };
}

export function finishRequestHeader(reader: Reader, body: BodyFormat): void {
  if (body.flexible) reader.skipTaggedFields();
}

export function writeRequestHeader(
  writer: Writer,
  body: BodyFormat,
  correlationId: number,
  clientId: string | null,
): void {
  writer.int16(body.apiKey);
  writer.int16(body.version);
  writer.int32(correlationId);
  // Never compact, so that a broker can read it without knowing the version.
  if (clientId === null) writer.int16(-1);
  else writer.string(clientId, false);
  if (body.flexible) writer.unsignedVarint(0);
}

export function writeResponseHeader(writer: Writer, body: BodyFormat, correlationId: number): void {
  writer.int32(correlationId);
  if (hasTaggedResponseHeader(body)) writer.unsignedVarint(0);
}

/** Returns the correlation id. */
export function readResponseHeader(reader: Reader, body: BodyFormat): number {
  const correlationId = reader.int32();
  if (hasTaggedResponseHeader(body)) reader.skipTaggedFields();
  return correlationId;
}

/** A client reads the ApiVersions reply before it knows which versions the broker has, so that header never changes. */
function hasTaggedResponseHeader(body: BodyFormat): boolean {
  return body.flexible && body.apiKey !== apiVersionsApi.key;
}
