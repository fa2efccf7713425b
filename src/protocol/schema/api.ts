import { assert } from '../../base/assert';
import type { Reader } from '../wire/reader';
import type { Writer } from '../wire/writer';
import { compileDecoder, type Decoder } from './decoder-compiler';
import { compileEncoder, type Encoder } from './encoder-compiler';
import type { DecodedOf, Fields, InputOf } from './fields';

interface ApiDefinition<Request extends Fields = Fields, Response extends Fields = Fields> {
  readonly key: number;
  readonly name: string;
  readonly minVersion: number;
  readonly maxVersion: number;
  /** From here on lengths are varints and structs end in tagged fields. Infinity when no version is flexible. */
  readonly firstFlexibleVersion: number;
  readonly request: Request;
  readonly response: Response;
}

/** The bodies of one version of an API. Decoding throws MalformedMessageError, and encoding UnencodableValueError. */
export interface Codec<Request extends Fields = Fields, Response extends Fields = Fields> {
  readonly apiKey: number;
  readonly version: number;
  readonly flexible: boolean;
  decodeRequest(reader: Reader): DecodedOf<Request>;
  encodeRequest(writer: Writer, value: InputOf<Request>): void;
  decodeResponse(reader: Reader): DecodedOf<Response>;
  encodeResponse(writer: Writer, value: InputOf<Response>): void;
}

export interface Api<Request extends Fields = Fields, Response extends Fields = Fields> extends ApiDefinition<
  Request,
  Response
> {
  /** The version must be between `minVersion` and `maxVersion`. */
  codec(version: number): Codec<Request, Response>;
}

export type RequestOf<A extends ApiDefinition> = DecodedOf<A['request']>;
export type ResponseOf<A extends ApiDefinition> = DecodedOf<A['response']>;
export type RequestInputOf<A extends ApiDefinition> = InputOf<A['request']>;
export type ResponseInputOf<A extends ApiDefinition> = InputOf<A['response']>;

export function defineApi<Request extends Fields, Response extends Fields>(
  definition: ApiDefinition<Request, Response>,
): Api<Request, Response> {
  const codecs: (Codec<Request, Response> | undefined)[] = [];
  return { ...definition, codec: (version) => (codecs[version] ??= lazyCodec(definition, version)) };
}

/** Compiles each direction on its first use: a broker or a client needs only two of the four. */
function lazyCodec<Request extends Fields, Response extends Fields>(
  api: ApiDefinition<Request, Response>,
  version: number,
): Codec<Request, Response> {
  assert(version >= api.minVersion && version <= api.maxVersion, `${api.name} has a version ${version}`);
  const flexible = version >= api.firstFlexibleVersion;
  const request = [`${api.name}Request`, api.request, version, flexible] as const;
  const response = [`${api.name}Response`, api.response, version, flexible] as const;
  let decodeRequest: Decoder<Request> | undefined;
  let encodeRequest: Encoder<Request> | undefined;
  let decodeResponse: Decoder<Response> | undefined;
  let encodeResponse: Encoder<Response> | undefined;
  return {
    apiKey: api.key,
    version,
    flexible,
    decodeRequest: (reader) => (decodeRequest ??= compileDecoder(...request))(reader),
    encodeRequest: (writer, value) => (encodeRequest ??= compileEncoder(...request))(writer, value),
    decodeResponse: (reader) => (decodeResponse ??= compileDecoder(...response))(reader),
    encodeResponse: (writer, value) => (encodeResponse ??= compileEncoder(...response))(writer, value),
  };
}
