import { flag, refusal, type SettingType } from '../../../base/settings/setting-types';
import type { BrokerSetting } from './broker-setting';

const STANDARD_AUTHORIZER = 'org.apache.kafka.metadata.authorizer.StandardAuthorizer';
/** Kafka's own, from the newest to the oldest. They differ only in where they keep the ACLs. */
const AUTHORIZERS: readonly string[] = [
  STANDARD_AUTHORIZER,
  'kafka.security.authorizer.AclAuthorizer',
  'kafka.security.auth.SimpleAclAuthorizer',
];

const authorizerClass: SettingType<string> = {
  kind: 'string',
  accepts: `one of ${AUTHORIZERS.join(', ')}`,
  parse(text) {
    if (AUTHORIZERS.includes(text)) return { value: text, text };
    return refusal(STANDARD_AUTHORIZER, text, "Millrace has Kafka's ACLs built in, and can't run a Java class.");
  },
};

const principals: SettingType<readonly string[]> = {
  kind: 'string',
  accepts: 'principals such as User:admin, with semicolons between them',
  parse(text) {
    const value = text.split(';').flatMap((each) => each.trim() || []);
    const malformed = value.find((each) => !/^[^:]+:./s.test(each));
    return malformed === undefined ? { value, text } : refusal(this.accepts, malformed);
  },
};

export const AUTHORIZATION = {
  'authorizer.class.name': {
    type: authorizerClass,
    default: null,
    description: 'Any of these names switches [ACLs](acls.md) on. Unset, every client may do everything.',
  },
  'super.users': {
    type: principals,
    default: null,
    description: 'They may do everything, whatever the ACLs say. List the principal that the brokers log in with.',
  },
  'allow.everyone.if.no.acl.found': {
    type: flag,
    default: 'false',
    description: 'Open a resource that no ACL covers to everyone, rather than to the super users alone.',
  },
} as const satisfies Record<string, BrokerSetting>;
