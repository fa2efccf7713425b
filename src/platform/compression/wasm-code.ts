import { instantiate, type WasmMemory } from './wasm-instance';

// Enough of WebAssembly's binary format to write one small function in TypeScript, so that no compiler is needed.

/** Instructions. As an operand, they leave one signed 32-bit number on the stack. */
export type Code = readonly number[];
/** A number is a constant. */
export type Operand = Code | number;

const Opcode = { trap: 0x00, loop: 0x03, if: 0x04, end: 0x0b, repeatIf: 0x0d, get: 0x20, set: 0x21, constant: 0x41 };
const Type = { none: 0x40, function: 0x60, int32: 0x7f };
const Section = { types: 1, functions: 3, memories: 5, exports: 7, code: 10 };
const ExportKind = { function: 0, memory: 2 };
const HAS_MAXIMUM = 1;
const UNALIGNED = 0;
const NO_OFFSET = 0;
const PAGE_BYTES = 64 * 1024;

/** Signed LEB128. For a count, that is also a valid unsigned one. */
function leb128(value: number): Code {
  const low = value & 0x7f;
  const rest = value >> 7;
  return rest === (low < 0x40 ? 0 : -1) ? [low] : [low | 0x80, ...leb128(rest)];
}

function instruction(...opcode: number[]): (...operands: Operand[]) => Code {
  const pushed = (operand: Operand): Code =>
    typeof operand === 'number' ? [Opcode.constant, ...leb128(operand)] : operand;
  return (...operands) => [...operands.flatMap(pushed), ...opcode];
}

type Unary = (operand: Operand) => Code;
type Binary = (left: Operand, right: Operand) => Code;

export const add: Binary = instruction(0x6a);
export const subtract: Binary = instruction(0x6b);
export const remainder: Binary = instruction(0x6f);
export const and: Binary = instruction(0x71);
export const shiftRight: Binary = instruction(0x75);
export const equal: Binary = instruction(0x46);
export const less: Binary = instruction(0x48);
export const greater: Binary = instruction(0x4a);
export const uint8At: Unary = instruction(0x2d, UNALIGNED, NO_OFFSET);
export const uint16At: Unary = instruction(0x2f, UNALIGNED, NO_OFFSET);
export const returnWith: Unary = instruction(0x0f);

export const copyByte: Binary = (to, from) => instruction(0x3a, UNALIGNED, NO_OFFSET)(to, uint8At(from));
/** `offset` is added to both addresses. */
export const copy8Bytes = (to: Code, from: Code, offset: number): Code =>
  instruction(0x37, UNALIGNED, ...leb128(offset))(to, instruction(0x29, UNALIGNED, ...leb128(offset))(from));

export const set = (variable: Code, value: Operand): Code => instruction(Opcode.set, ...variable.slice(1))(value);
export const inOrder = (...steps: Code[]): Code => steps.flat();
export const when = (condition: Code, ...steps: Code[]): Code =>
  inOrder(condition, [Opcode.if, Type.none], ...steps, [Opcode.end]);
export const doWhile = (steps: Code[], condition: Operand): Code =>
  inOrder([Opcode.loop, Type.none], ...steps, instruction(Opcode.repeatIf, 0)(condition), [Opcode.end]);

interface WasmFunction {
  readonly run: (...parameters: number[]) => number;
  /** All that it can touch. Pages take memory only once they are written. */
  readonly memory: Buffer;
}

/** The body must end by `returnWith`. Undefined where WebAssembly can't run. */
export function assemble<Name extends string>(
  { parameters, locals, memoryBytes }: { parameters: readonly Name[]; locals: readonly Name[]; memoryBytes: number },
  body: (variables: Record<Name, Code>) => Code,
): WasmFunction | undefined {
  const variables = [...parameters, ...locals].map((name, index) => [name, [Opcode.get, ...leb128(index)]]);
  const steps = body(Object.fromEntries(variables) as Record<Name, Code>);
  const list = (...entries: Code[]): Code => inOrder(leb128(entries.length), ...entries);
  const sized = (bytes: Code): Code => inOrder(leb128(bytes.length), bytes);
  const section = (id: number, ...entries: Code[]): Code => [id, ...sized(list(...entries))];
  const exported = (name: string, kind: number): Code => [...sized([...Buffer.from(name)]), kind, 0];
  const pages = leb128(Math.ceil(memoryBytes / PAGE_BYTES));
  const binary = inOrder(
    [...Buffer.from('\0asm'), 1, 0, 0, 0],
    section(Section.types, [Type.function, ...list(...parameters.map(() => [Type.int32])), ...list([Type.int32])]),
    section(Section.functions, [0]),
    section(Section.memories, [HAS_MAXIMUM, ...pages, ...pages]),
    section(Section.exports, exported('run', ExportKind.function), exported('memory', ExportKind.memory)),
    section(Section.code, sized([...list(...locals.map(() => [1, Type.int32])), ...steps, Opcode.trap, Opcode.end])),
  );
  const instance = instantiate(Uint8Array.from(binary)) as { run: WasmFunction['run']; memory: WasmMemory } | undefined;
  return instance && { run: instance.run, memory: Buffer.from(instance.memory.buffer) };
}
