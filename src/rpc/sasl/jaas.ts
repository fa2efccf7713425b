import type { Refusal, SettingType } from '../../base/settings/setting-types';
import { JaasSyntaxError, jaasTokens, type JaasToken } from './jaas-tokens';

/** `org.apache.kafka.common.security.plain.PlainLoginModule required username="a" password="b";` */
export interface JaasModule {
  readonly className: string;
  /** With their secrets. */
  readonly options: ReadonlyMap<string, string>;
}

const CONTROL_FLAGS = ['required', 'requisite', 'sufficient', 'optional'];

/** The value of `sasl.jaas.config`: exactly one module. */
export function parseJaasConfig(text: string): JaasModule | Refusal {
  return parsing(text, (parser) => {
    const module = parser.module();
    parser.expect('end', 'only one login module is allowed, so nothing may follow its semicolon');
    return module;
  });
}

/** A file of sections such as `KafkaServer { … };`, by their names. */
export function parseJaasFile(text: string): ReadonlyMap<string, readonly JaasModule[]> | Refusal {
  return parsing(text, (parser) => {
    const sections = new Map<string, JaasModule[]>();
    while (!parser.skip('end')) {
      if (sections.has(parser.next.text)) parser.fail('an earlier section has the same name');
      const modules: JaasModule[] = [];
      sections.set(parser.expect('text', "expected a section's name, such as KafkaServer"), modules);
      parser.expect('{', "expected { after the section's name");
      while (!parser.skip('}')) modules.push(parser.module());
      parser.expect(';', 'expected a semicolon after }');
    }
    return sections;
  });
}

export const jaasConfig: SettingType<JaasModule> = {
  kind: 'password',
  accepts: 'a JAAS login module',
  parse(text) {
    const value = parseJaasConfig(text);
    return 'problem' in value ? value : { value, text };
  },
};

/** The options whose names start so, by the rest of their names. */
export function optionsWithPrefix({ options }: JaasModule, prefix: string): Map<string, string> {
  const matching = [...options].filter(([name]) => name.startsWith(prefix));
  return new Map(matching.map(([name, value]) => [name.slice(prefix.length), value]));
}

function parsing<Result>(text: string, read: (parser: Parser) => Result): Result | Refusal {
  try {
    return read(new Parser(text));
  } catch (error) {
    if (!(error instanceof JaasSyntaxError)) throw error;
    return { problem: `is not valid JAAS ${error.message}.` };
  }
}

class Parser {
  private readonly tokens: readonly JaasToken[];
  private index = 0;

  constructor(private readonly source: string) {
    this.tokens = jaasTokens(source);
  }

  get next(): JaasToken {
    return this.tokens[this.index] ?? { kind: 'end', text: '', position: this.source.length };
  }

  module(): JaasModule {
    const className = this.expect('text', "expected a login module's class name");
    if (!CONTROL_FLAGS.includes(this.next.text.toLowerCase())) this.fail('expected "required" after the class name');
    this.index++;
    const options = new Map<string, string>();
    while (!this.skip(';')) {
      const name = this.expect('text', 'expected an option, or the semicolon that ends the module');
      this.expect('=', "expected = after the option's name");
      options.set(name, this.expect('text', "expected the option's value"));
    }
    return { className, options };
  }

  skip(kind: JaasToken['kind']): boolean {
    if (this.next.kind !== kind) return false;
    this.index++;
    return true;
  }

  expect(kind: JaasToken['kind'], problem: string): string {
    const { text } = this.next;
    return this.skip(kind) ? text : this.fail(problem);
  }

  fail(problem: string): never {
    throw new JaasSyntaxError(this.source, this.next.position, problem);
  }
}
