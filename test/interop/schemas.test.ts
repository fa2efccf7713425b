import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ErrorCode, isRetriable } from '../../src/protocol/error-codes';
import { type Field, type Fields, isNullableIn, isPresentIn } from '../../src/protocol/schema/fields';
import { allApis, versionsOf } from '../support/all-apis';
import { kafkaClassPath, kafkaClientsJar } from './peers/kafka';
import { run } from './peers/program';

interface KafkaField {
  name: string;
  type: string;
  versions: string;
  nullableVersions?: string;
  taggedVersions?: string;
  flexibleVersions?: string;
  tag?: number | string;
  default?: string | number | boolean;
  ignorable?: boolean;
  fields?: KafkaField[];
}

interface KafkaMessage {
  apiKey: number;
  validVersions: string;
  flexibleVersions: string;
  latestVersionUnstable?: boolean;
  fields: KafkaField[];
  commonStructs?: Pick<KafkaField, 'name' | 'fields'>[];
}

let folder: string;

beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'millrace-schemas-'));
  await run('jar', ['xf', await kafkaClientsJar(), 'common/message'], { cwd: folder });
});

afterAll(() => rm(folder, { recursive: true, force: true }));

async function kafkaMessage(name: string): Promise<KafkaMessage> {
  const text = await readFile(join(folder, 'common', 'message', `${name}.json`), 'utf8');
  const message: KafkaMessage = JSON.parse(text.replace(/^\s*\/\/.*$/gm, ''));
  // A struct that a message has in several places is defined once, and named there.
  const writtenOut = (field: KafkaField): KafkaField => {
    const { fields } = message.commonStructs?.find((each) => each.name === field.type.replace('[]', '')) ?? field;
    return { ...field, fields: fields?.map(writtenOut) };
  };
  return { ...message, fields: message.fields.map(writtenOut) };
}

function covers(range = 'none', version: number) {
  const [first, last = range.endsWith('+') ? Infinity : first] = range.split('-').map((end) => parseInt(end));
  return version >= first && version <= last;
}

function kafkaDefault({ type, default: given }: KafkaField) {
  if (given === 'null' || type === 'records') return null;
  if (type === 'bool') return String(given) === 'true';
  if (/^(int|float)/.test(type)) return Number(given ?? 0);
  if (type === 'uuid') return Buffer.alloc(16).toString('base64url');
  return type === 'string' ? (given ?? '') : undefined;
}

/** All that decides how one version is coded. A field that no served version has may be left out of ours. */
function kafkaLayout(fields: KafkaField[], version: number, served: number[]): object[] {
  const reachable = fields.filter((field) => served.some((each) => covers(field.versions, each)));
  return reachable.map((field) => {
    const named = { name: field.name[0].toLowerCase() + field.name.slice(1), default: kafkaDefault(field) };
    if (!covers(field.versions, version)) return { ...named, ignorable: field.ignorable === true };
    expect(field.flexibleVersions, 'our schemas cannot give one field its own flexibility').toBeUndefined();
    return {
      ...named,
      type: field.fields ? field.type.replace(/\w+/, 'struct') : field.type,
      nullable: covers(field.nullableVersions, version),
      tag: covers(field.taggedVersions, version) ? Number(field.tag) : undefined,
      fields: field.fields && kafkaLayout(field.fields, version, served),
    };
  });
}

function typeName({ type }: Field): string {
  if (type.kind === 'array') return `[]${typeName(type.element)}`;
  if (type.kind === 'bigInt64') return 'int64';
  return type.kind === 'boolean' ? 'bool' : type.kind;
}

function ourLayout(fields: Fields, version: number): object[] {
  return Object.entries(fields).map(([name, field]) => {
    const named = { name, default: typeof field.default === 'bigint' ? Number(field.default) : field.default };
    if (!isPresentIn(field, version)) return { ...named, ignorable: field.ignorable === true };
    const { type } = field.type.kind === 'array' ? field.type.element : field;
    return {
      ...named,
      type: typeName(field),
      nullable: isNullableIn(field, version),
      tag: field.tag,
      fields: type.kind === 'struct' ? ourLayout(type.fields, version) : undefined,
    };
  });
}

test.each(allApis)("$name has the versions and fields of Kafka's own definition", async (api) => {
  const request = await kafkaMessage(`${api.name}Request`);
  const response = await kafkaMessage(`${api.name}Response`);
  const valid = versionsOf({ minVersion: 0, maxVersion: 99 }).filter((each) => covers(request.validVersions, each));
  const served = request.latestVersionUnstable ? valid.slice(0, -1) : valid;
  expect([api.key, versionsOf(api)]).toEqual([request.apiKey, served]);
  for (const version of served) {
    expect(api.codec(version).flexible).toBe(covers(request.flexibleVersions, version));
    expect(ourLayout(api.request, version), `v${version}`).toEqual(kafkaLayout(request.fields, version, served));
    expect(ourLayout(api.response, version), `v${version}`).toEqual(kafkaLayout(response.fields, version, served));
  }
});

test("our errors have the codes, names and retriability of the Java client's", async () => {
  const program = join(import.meta.dirname, 'schemas', 'ListErrors.java');
  const { stdout } = await run('java', ['-cp', await kafkaClassPath(), program]);
  const ours = Object.entries(ErrorCode).map(([name, code]) => `${code} ${name} ${isRetriable(code)}`);
  expect(ours).toEqual(stdout.trim().split(/\r?\n/));
});
