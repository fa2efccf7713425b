import { UnencodableValueError } from '../wire/wire-errors';
import type { Writer } from '../wire/writer';
import { type Field, type Fields, type InputOf, isNullableIn, isPresentIn, nullStructMarker } from './fields';
import { defaultSource, Source } from './source';

export type Encoder<F extends Fields> = (writer: Writer, value: InputOf<F>) => void;

/** A value in the generated code: its schema, the expression that gives it, and its name in an error. */
interface Slot {
  readonly field: Field;
  readonly value: string;
  readonly path: string;
}

export function compileEncoder<F extends Fields>(
  name: string,
  fields: F,
  version: number,
  flexible: boolean,
): Encoder<F> {
  const source = new Source(version, flexible);
  writeStruct(source, fields, 'message', name);
  return source.compile(`encode${name}`, 'writer, message', { UnencodableValueError }) as Encoder<F>;
}

function writeStruct(source: Source, fields: Fields, struct: string, structPath: string): void {
  const tagged: Slot[] = [];
  for (const [name, field] of Object.entries(fields)) {
    const slot = { field, value: `${struct}.${name}`, path: `${structPath}.${name}` };
    if (!isPresentIn(field, source.version)) {
      if (field.ignorable !== true) refuseIf(source, isSet(field, slot.value), `${slot.path} can't be set`);
    } else if (field.tag !== undefined) {
      tagged.push(slot);
    } else {
      const value = source.variable(slot.value);
      source.add(`if (${value} === undefined) ${value} = ${defaultSource(field)};`);
      writeValue(source, { ...slot, value });
    }
  }
  if (source.flexible) writeTaggedFields(source, tagged);
}

function writeTaggedFields(source: Source, slots: readonly Slot[]): void {
  const ordered = slots
    .map((slot) => ({ slot, tag: Number(slot.field.tag), isSent: source.variable(isSet(slot.field, slot.value)) }))
    .sort((a, b) => a.tag - b.tag);
  source.add(`writer.unsignedVarint(${['0', ...ordered.map(({ isSent }) => `(${isSent} ? 1 : 0)`)].join(' + ')});`);
  for (const { slot, tag, isSent } of ordered) {
    source.add(`if (${isSent}) {`);
    const start = source.variable(`writer.beginTaggedField(${tag})`);
    writeValue(source, slot);
    source.add(`writer.endTaggedField(${start}); }`);
  }
}

function writeValue(source: Source, slot: Slot): void {
  const { field, value, path } = slot;
  if (isNullableIn(field, source.version)) {
    const marker =
      field.type.kind === 'struct' ? `writer.int8(${nullStructMarker(field)});` : lengthPrefix(source, field, '-1');
    source.add(`if (${value} === null) ${marker} else {`);
    if (field.type.kind === 'struct') source.add('writer.int8(1);');
    writeNonNull(source, slot);
    source.add('}');
  } else {
    if (field.nullableSince !== undefined) refuseIf(source, `${value} === null`, `${path} can't be null`);
    writeNonNull(source, slot);
  }
}

function writeNonNull(source: Source, { field, value, path }: Slot): void {
  const { type } = field;
  switch (type.kind) {
    case 'string':
      source.add(`writer.${type.clipped ? 'clippedString' : 'string'}(${value}, ${source.flexible});`);
      break;
    case 'bytes':
    case 'records':
      source.add(`writer.bytes(${value}, ${source.flexible});`);
      break;
    case 'struct':
      writeStruct(source, type.fields, value, path);
      break;
    case 'array': {
      source.add(lengthPrefix(source, field, `${value}.length`));
      const index = source.variable('0');
      source.add(`for (; ${index} < ${value}.length; ${index}++) {`);
      writeValue(source, { field: type.element, value: source.variable(`${value}[${index}]`), path });
      source.add('}');
      break;
    }
    default:
      source.add(`writer.${type.kind}(${value});`);
  }
}

function lengthPrefix(source: Source, field: Field, length: string): string {
  if (source.flexible) return `writer.compactLength(${length});`;
  return `writer.${field.type.kind === 'string' ? 'int16' : 'int32'}(${length});`;
}

/** An expression that is true when the value is given and differs from the field's default. */
function isSet(field: Field, value: string): string {
  const given = `${value} !== undefined`;
  if (field.default !== undefined) return `(${given} && ${value} !== ${defaultSource(field)})`;
  const differences =
    field.type.kind === 'struct'
      ? Object.entries(field.type.fields).map(([name, member]) => isSet(member, `${value}.${name}`))
      : [`${value}.length > 0`];
  return `(${given} && (${value} === null || ${differences.join(' || ')}))`;
}

function refuseIf(source: Source, condition: string, problem: string): void {
  const message = JSON.stringify(`${problem} in version ${source.version}`);
  source.add(`if (${condition}) throw new UnencodableValueError(${message});`);
}
