import { type Code, inOrder, leb128, variableAt } from './wasm-code';

/** Node's types leave it out. */
declare const WebAssembly:
  | undefined
  | {
      readonly Module: new (binary: Uint8Array) => object;
      readonly Instance: new (module: object) => { readonly exports: { readonly memory: { buffer: ArrayBuffer } } };
    };

const PREAMBLE = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
const Type = { function: 0x60, int32: 0x7f, int64: 0x7e };
const Section = { types: 1, functions: 3, memories: 5, exports: 7, code: 10 };
const ExportKind = { function: 0, memory: 2 };
const HAS_MAXIMUM = 1;
const TRAP_AND_END = [0x00, 0x0b];
const PAGE_BYTES = 64 * 1024;

const list = (entries: readonly Code[]): Code => inOrder(leb128(entries.length), ...entries);
const sized = (bytes: Code): Code => inOrder(leb128(bytes.length), bytes);
const section = (id: number, entries: readonly Code[]): Code => [id, ...sized(list(entries))];
const exported = (name: string, kind: number, index: number): Code => [...sized([...Buffer.from(name)]), kind, index];

export interface WasmFunction {
  readonly type: Code;
  readonly body: Code;
}

export type Variables<Name extends string> = Readonly<Record<Name, Code>>;

/** Only `wideLocals` have 64 bits. The steps must end by `returnWith`. */
export function wasmFunction<const Name extends string>(
  {
    parameters,
    locals,
    wideLocals = [],
  }: { parameters: readonly Name[]; locals: readonly Name[]; wideLocals?: readonly Name[] },
  steps: (variables: Variables<Name>) => Code[],
): WasmFunction {
  const variables = [...parameters, ...locals, ...wideLocals].map((name, index) => [name, variableAt(index)]);
  const declarations = list([
    [...leb128(locals.length), Type.int32],
    [...leb128(wideLocals.length), Type.int64],
  ]);
  return {
    type: [Type.function, ...list(parameters.map(() => [Type.int32])), ...list([[Type.int32]])],
    body: sized(inOrder(declarations, ...steps(Object.fromEntries(variables) as Variables<Name>), TRAP_AND_END)),
  };
}

export type Assembled<Name extends string> = Readonly<Record<Name, (...parameters: number[]) => number>> & {
  /** All that the functions can touch. Its pages take memory only once they are written. */
  readonly memory: Buffer;
};

/** Undefined under `--jitless`, or where `ulimit -v` refuses the 10 GB of addresses that V8 reserves. */
export function assemble<Name extends string>(
  functions: Record<Name, WasmFunction>,
  memoryBytes: number,
): Assembled<Name> | undefined {
  if (typeof WebAssembly === 'undefined') return undefined;
  const entries = Object.entries<WasmFunction>(functions);
  const pages = leb128(Math.ceil(memoryBytes / PAGE_BYTES));
  const names = entries.map(([name], index) => exported(name, ExportKind.function, index));
  const binary = inOrder(
    PREAMBLE,
    section(
      Section.types,
      entries.map(([, { type }]) => type),
    ),
    section(
      Section.functions,
      entries.map((_, index) => [index]),
    ),
    section(Section.memories, [[HAS_MAXIMUM, ...pages, ...pages]]),
    section(Section.exports, [...names, exported('memory', ExportKind.memory, 0)]),
    section(
      Section.code,
      entries.map(([, { body }]) => body),
    ),
  );
  try {
    const { exports } = new WebAssembly.Instance(new WebAssembly.Module(Uint8Array.from(binary)));
    return { ...exports, memory: Buffer.from(exports.memory.buffer) } as Assembled<Name>;
  } catch (error) {
    if ((error as Error).name === 'RangeError') return undefined;
    throw error;
  }
}
