/** Null never reaches it. A string stands for its UTF-8. */
export interface Serializer<Value> {
  serialize(value: Value, topic: string): Uint8Array | string | PromiseLike<Uint8Array | string>;
}

/** Null never reaches it. */
export interface Deserializer<Value> {
  deserialize(bytes: Buffer, topic: string): Value | PromiseLike<Value>;
}

export interface Serde<Value, Written = Value> extends Deserializer<Value>, Serializer<Written> {}

type Validation<Output> =
  | { readonly value: Output; readonly issues?: undefined }
  | {
      readonly issues: readonly {
        readonly message: string;
        readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
      }[];
    };

/** A validator of Zod, Valibot, ArkType or any other library that follows Standard Schema, version 1. */
export interface StandardSchema<Input, Output> {
  readonly '~standard': {
    readonly validate: (value: unknown) => Validation<Output> | Promise<Validation<Output>>;
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
  };
}

export interface Serdes {
  readonly string: Serde<string>;
  readonly bytes: Serde<Buffer, Uint8Array>;
  /** The numbers are big-endian, as Java's serdes for Short, Integer, Long, Float and Double write them. */
  readonly int16: Serde<number>;
  readonly int32: Serde<number>;
  readonly int64: Serde<bigint, bigint | number>;
  readonly float32: Serde<number>;
  readonly float64: Serde<number>;
  /** Takes the type on trust. */
  json<Value = unknown>(): Serde<Value>;
  /** Validates what is sent and what is received. */
  json<Input, Output>(schema: StandardSchema<Input, Output>): Serde<Output, Input>;
}
