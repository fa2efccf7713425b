import type { GroupCalls } from './groups';
import type { OverviewCalls } from './overview';
import type { RecordCalls } from './records';
import type { TopicCalls } from './topics';

/** All that a page can ask of its server: each is a POST of JSON to /api/calls/<name>. They are private to a release. */
export interface Calls extends OverviewCalls, TopicCalls, GroupCalls, RecordCalls {}

export type CallName = keyof Calls;
export type AskOf<Name extends CallName> = Calls[Name]['ask'];
export type AnswerOf<Name extends CallName> = Calls[Name]['answer'];
export type QueryName = { [Name in CallName]: Calls[Name]['kind'] extends 'query' ? Name : never }[CallName];
