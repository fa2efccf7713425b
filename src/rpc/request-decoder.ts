import { isTlsRecordStart } from '../ports/tls';
import { finishRequestHeader, readRequestHeader } from '../protocol/headers';
import type { Api, Codec, RequestOf } from '../protocol/schema/api';
import { MAX_REQUEST_ELEMENTS, MAX_REQUEST_LONG_STRINGS } from '../protocol/wire/limits';
import { Reader } from '../protocol/wire/reader';
import { MalformedMessageError } from '../protocol/wire/wire-errors';
import type { Authentication } from './authentication';
import type { Route } from './route';

/** About what an element takes once it is an object, with what its handler keeps of it. */
const ELEMENT_BYTES = 128;
const EXCHANGE_BYTES = 512;
const NO_BYTES = Buffer.alloc(0);

export interface DecodedRequest {
  readonly route: Route;
  readonly codec: Codec;
  readonly correlationId: number;
  readonly clientId: string;
  /** Undefined for a version that isn't served, where the route has an answer for those. */
  readonly request: RequestOf<Api> | undefined;
  /** The memory that it takes, beyond the bytes of its frame. */
  readonly objectBytes: number;
}

/** Finds a frame's route, and decodes it. */
export class RequestDecoder {
  private readonly routesByKey: (Route | undefined)[] = [];
  private readonly reader = new Reader(MAX_REQUEST_ELEMENTS, MAX_REQUEST_LONG_STRINGS);

  constructor(routes: readonly Route[]) {
    for (const route of routes) this.routesByKey[route.api.key] = route;
  }

  overlaps(apiKey: number): boolean {
    return this.routesByKey[apiKey]?.overlaps === true;
  }

  /** A string is the reason to close the connection. */
  decode(buffer: Buffer, start: number, end: number, authentication: Authentication): DecodedRequest | string {
    const { reader } = this;
    let route: Route | undefined;
    try {
      reader.reset(buffer, start, end);
      const { apiKey, apiVersion, correlationId, clientId } = readRequestHeader(reader);
      route = this.routesByKey[apiKey];
      const refusal = authentication.refusalOf(apiKey);
      if (refusal !== undefined) return refusal;
      const isServed = route !== undefined && apiVersion >= route.api.minVersion && apiVersion <= route.api.maxVersion;
      if (route === undefined || (!isServed && route.unsupportedVersionResponse === undefined)) {
        return `version ${apiVersion} of ${route?.api.name ?? `API ${apiKey}`} is not served`;
      }
      const codec = route.api.codec(isServed ? apiVersion : 0);
      if (isServed) finishRequestHeader(reader, codec);
      const request = isServed ? codec.decodeRequest(reader) : undefined;
      const objectBytes = EXCHANGE_BYTES + reader.elementCount * ELEMENT_BYTES;
      return { route, codec, correlationId, clientId: clientId ?? '', request, objectBytes };
    } catch (error) {
      if (!(error instanceof MalformedMessageError)) throw error;
      return `malformed ${route?.api.name ?? 'Kafka'} request: ${error.message}`;
    } finally {
      // Or it would keep a large frame's buffer alive until the next request.
      reader.reset(NO_BYTES);
    }
  }
}

/** For a size that the frame reader refused. */
export function whyNoFrame(
  claimedBytes: number,
  { maxRequestBytes, maxLoginBytes }: { readonly maxRequestBytes: number; readonly maxLoginBytes: number },
  { isAuthenticated }: Authentication,
): string {
  if (isTlsRecordStart(claimedBytes)) {
    return 'the client speaks TLS, and this listener does not. Check its security.protocol and the port';
  }
  return isAuthenticated || maxRequestBytes < maxLoginBytes
    ? `a frame claims ${claimedBytes} bytes; socket.request.max.bytes is ${maxRequestBytes}`
    : `a frame claims ${claimedBytes} bytes; before a login, sasl.server.max.receive.size is ${maxLoginBytes}`;
}
