import * as v from 'valibot';
import type { Admin } from '../../client/api/admin';
import type { Client } from '../../client/api/client';
import type { LogFields, Logger } from '../../ports/logger';
import { Refusal } from './refusal';

/** What the console knows the cluster by. */
export interface Cluster {
  readonly client: Client;
  readonly admin: Admin;
  readonly logger: Logger;
}

/** `signal` aborts when the page stops waiting. */
type Answerer<Ask, Answer> = (ask: Ask, signal: AbortSignal) => Promise<Answer> | Answer;

export interface Handler<Kind, Answer> {
  readonly kind: Kind;
  readonly answer: Answerer<unknown, Answer>;
  /** What a change is about, for the log. Never a record's content or a setting's value. */
  readonly subjectOf: (ask: unknown) => string;
  /** For the log of a change that can succeed in part: how much of it did. */
  outcomeOf?(answer: Answer): LogFields;
}

/** The server's side of a table of calls. */
export type Handlers<Table> = {
  readonly [Name in keyof Table]: Table[Name] extends { kind: infer Kind; ask: infer Ask; answer: infer Answer }
    ? Handler<Kind, Answer> & { readonly schema: v.GenericSchema<unknown, Ask> }
    : never;
};

type Checked<Kind, Ask, Answer> = Handler<Kind, Answer> & { readonly schema: v.GenericSchema<unknown, Ask> };

export function query<Ask, Answer>(
  schema: v.GenericSchema<unknown, Ask>,
  answer: Answerer<Ask, Answer>,
): Checked<'query', Ask, Answer> {
  return { kind: 'query', schema, answer: (ask, signal) => answer(checked(schema, ask), signal), subjectOf: () => '' };
}

/** It gets no signal: a change that has begun is seen through, even if its page is closed. */
export function change<Ask, Answer>(
  schema: v.GenericSchema<unknown, Ask>,
  subjectOf: (ask: Ask) => string,
  answer: (ask: Ask) => Promise<Answer>,
  outcomeOf: (answer: Answer) => LogFields = () => ({}),
): Checked<'change', Ask, Answer> {
  return {
    kind: 'change',
    schema,
    answer: (ask) => answer(checked(schema, ask)),
    subjectOf: (ask) => subjectOf(checked(schema, ask)),
    outcomeOf,
  };
}

export function checked<Ask>(schema: v.GenericSchema<unknown, Ask>, ask: unknown): Ask {
  const result = v.safeParse(schema, ask, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  throw new Refusal('INVALID_REQUEST', `${v.getDotPath(issue) ?? 'The request'}: ${issue.message.slice(0, 300)}`);
}
