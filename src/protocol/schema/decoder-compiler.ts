import type { Reader } from '../wire/reader';
import { type DecodedOf, type Field, type Fields, isNullableIn, isPresentIn, nullStructMarker } from './fields';
import { defaultSource, Source } from './source';

export type Decoder<F extends Fields> = (reader: Reader) => DecodedOf<F>;

export function compileDecoder<F extends Fields>(
  name: string,
  fields: F,
  version: number,
  flexible: boolean,
): Decoder<F> {
  const source = new Source(version, flexible);
  source.add(`return ${readStruct(source, fields)};`);
  return source.compile(`decode${name}`, 'reader') as Decoder<F>;
}

// Each function below adds the statements that read a value, and returns an expression to be evaluated once, right after them.

function readStruct(source: Source, fields: Fields): string {
  const tagged: { field: Field; variable: string }[] = [];
  const properties = Object.entries(fields).map(([name, field]) => {
    if (!isPresentIn(field, source.version)) return `${name}: ${defaultSource(field)}`;
    const variable = source.variable(field.tag === undefined ? readValue(source, field) : defaultSource(field));
    if (field.tag !== undefined) tagged.push({ field, variable });
    return `${name}: ${variable}`;
  });
  if (tagged.length > 0) readTaggedFields(source, tagged);
  else if (source.flexible) source.add('reader.skipTaggedFields();');
  return `{ ${properties.join(', ')} }`;
}

function readTaggedFields(source: Source, known: readonly { field: Field; variable: string }[]): void {
  const left = source.variable('reader.count(reader.unsignedVarint())');
  source.add(`for (; ${left} > 0; ${left}--) {`);
  const tag = source.variable('reader.unsignedVarint()');
  const size = source.variable('reader.unsignedVarint()');
  const end = source.variable(`reader.position + ${size}`);
  for (const { field, variable } of known) {
    source.add(`if (${tag} === ${String(field.tag)}) {`);
    source.add(`${variable} = ${readValue(source, field)};`);
    source.add(`reader.endTaggedField(${end}); continue; }`);
  }
  source.add(`reader.skip(${size}); }`);
}

function readValue(source: Source, field: Field): string {
  const { type } = field;
  const nullable = isNullableIn(field, source.version);
  const prefixed = (classicPrefix: string, read: (length: string) => string): string => {
    const length = source.variable(source.flexible ? 'reader.compactLength()' : `reader.${classicPrefix}()`);
    return nullable ? nullUnless(source, `${length} >= 0`, () => read(length)) : read(length);
  };
  switch (type.kind) {
    case 'string':
      return prefixed('int16', (length) => `reader.string(${length})`);
    case 'bytes':
      return prefixed('int32', (length) => `reader.bytes(${length})`);
    case 'records':
      return prefixed('int32', (length) => `reader.view(${length})`);
    case 'array':
      return prefixed('int32', (length) => readElements(source, type.element, length));
    case 'struct':
      if (!nullable) return readStruct(source, type.fields);
      return nullUnless(source, `reader.int8() > ${nullStructMarker(field)}`, () => readStruct(source, type.fields));
    default:
      return `reader.${type.kind}()`;
  }
}

function nullUnless(source: Source, condition: string, read: () => string): string {
  const value = source.variable('null');
  source.add(`if (${condition}) {`);
  source.add(`${value} = ${read()}; }`);
  return value;
}

function readElements(source: Source, element: Field, length: string): string {
  const elements = source.variable(`new Array(reader.count(${length}))`);
  const index = source.variable('0');
  source.add(`for (; ${index} < ${length}; ${index}++) {`);
  source.add(`${elements}[${index}] = ${readValue(source, element)}; }`);
  return elements;
}
