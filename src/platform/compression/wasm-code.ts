// Enough of WebAssembly's instructions to write the decoders' inner loops in TypeScript, so that no compiler is needed.

/** Instructions in their binary form. As an operand, they leave one number on the stack. */
export type Code = readonly number[];
/** A number is a constant of 32 bits, and a bigint one of 64. */
export type Operand = Code | number | bigint;

const Opcode = { loop: 0x03, if: 0x04, end: 0x0b, repeatIf: 0x0d, get: 0x20, set: 0x21 };
const NO_RESULT = 0x40;
const UNALIGNED = 0;

/** Signed LEB128. For a count, that is also a valid unsigned one. */
export function leb128(value: number | bigint): Code {
  const low = Number(BigInt(value) & 0x7fn);
  const rest = BigInt(value) >> 7n;
  return rest === (low < 0x40 ? 0n : -1n) ? [low] : [low | 0x80, ...leb128(rest)];
}

function pushed(operand: Operand): Code {
  if (typeof operand === 'number') return [0x41, ...leb128(operand)];
  return typeof operand === 'bigint' ? [0x42, ...leb128(BigInt.asIntN(64, operand))] : operand;
}

const unary =
  (opcode: number) =>
  (operand: Operand): Code => [...pushed(operand), opcode];
const binary =
  (opcode: number) =>
  (left: Operand, right: Operand): Code => [...pushed(left), ...pushed(right), opcode];
const load =
  (opcode: number) =>
  (address: Operand, offset = 0): Code => [...pushed(address), opcode, UNALIGNED, ...leb128(offset)];
const store =
  (opcode: number) =>
  (address: Operand, value: Operand, offset = 0): Code => [
    ...pushed(address),
    ...pushed(value),
    opcode,
    UNALIGNED,
    ...leb128(offset),
  ];

/** Comparisons and right shifts are unsigned. */
export const int32 = {
  add: binary(0x6a),
  subtract: binary(0x6b),
  remainder: binary(0x70),
  and: binary(0x71),
  shiftLeft: binary(0x74),
  shiftRight: binary(0x76),
  equal: binary(0x46),
  less: binary(0x49),
  greater: binary(0x4b),
  lowHalfOf: unary(0xa7),
  load8: load(0x2d),
  load16: load(0x2f),
  load32: load(0x28),
  store8: store(0x3a),
  store32: store(0x36),
};

export const int64 = {
  add: binary(0x7c),
  multiply: binary(0x7e),
  xor: binary(0x85),
  shiftLeft: binary(0x86),
  shiftRight: binary(0x88),
  rotateLeft: binary(0x89),
  from: unary(0xad),
  load64: load(0x29),
  store64: store(0x37),
};

export const variableAt = (index: number): Code => [Opcode.get, ...leb128(index)];
export const set = (variable: Code, value: Operand): Code => [...pushed(value), Opcode.set, ...variable.slice(1)];
export const advance = (variable: Code, by: Operand): Code => set(variable, int32.add(variable, by));
/** Works out both values, and so takes no branch. */
export const either = (condition: Code, yes: Operand, no: Operand): Code =>
  inOrder(pushed(yes), pushed(no), condition, [0x1b]);

export const inOrder = (...steps: Code[]): Code => steps.flat();
export const when = (condition: Code, ...steps: Code[]): Code =>
  inOrder(condition, [Opcode.if, NO_RESULT], ...steps, [Opcode.end]);
export const doWhile = (steps: Code[], condition: Operand): Code =>
  inOrder([Opcode.loop, NO_RESULT], ...steps, pushed(condition), [Opcode.repeatIf, 0, Opcode.end]);
export const whileDo = (condition: Code, ...steps: Code[]): Code => when(condition, doWhile(steps, condition));
export const returnWith = unary(0x0f);
export const refuseIf = (condition: Code): Code => when(condition, returnWith(-1));
