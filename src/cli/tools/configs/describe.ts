import { isForWantOfAcl } from '../../../client/admin/needed-acls';
import { outcomesOf } from '../../../client/admin/outcomes';
import type { ConfigEntry, ConfigResource, ConfigSource, ResourceConfigs } from '../../../client/api/admin-topics';
import { hasCode } from '../../../client/client-error';
import { topicNameProblem } from '../../../protocol/topic-name';
import type { Connection } from '../../connection/connect';
import { reportingFailures } from '../../shell/failures';
import type { Terminal } from '../../shell/terminal';
import { nameOf, type Entity } from './entity';

const SOURCE_NAMES: Readonly<Record<ConfigSource, string>> = {
  topic: 'DYNAMIC_TOPIC_CONFIG',
  group: 'DYNAMIC_GROUP_CONFIG',
  broker: 'DYNAMIC_BROKER_CONFIG',
  cluster: 'DYNAMIC_DEFAULT_BROKER_CONFIG',
  static: 'STATIC_BROKER_CONFIG',
  default: 'DEFAULT_CONFIG',
  unknown: 'UNKNOWN',
};

export async function describeConfigs(
  connection: Connection,
  { type, resource }: Entity,
  { all = false, json }: { readonly all?: boolean; readonly json?: boolean | undefined },
  terminal: Terminal,
): Promise<void> {
  let resources = await resourcesOfType(connection, type);
  if (resource?.type === 'cluster') resources = [resource];
  else if (resource !== undefined) {
    resources = resources.filter((each) => each.type !== 'cluster' && nameOf(each) === nameOf(resource));
    if (resources.length === 0 && (await isOnlyUnlisted(connection, resource))) resources = [resource];
    if (resources.length === 0 && !json) {
      terminal.print(`The ${type} '${nameOf(resource)}' doesn't exist and doesn't have dynamic config.`);
    }
  }
  const described = await reportingFailures(terminal, connection.admin.describeConfigs(resources));
  const shown = all ? described : described.map(withOwnSettings);
  if (json) {
    terminal.printJson(shown);
    return;
  }
  for (const each of shown) {
    terminal.print(heading(each.resource, all));
    for (const entry of Object.values(each.configs)) terminal.print(entryLine(entry));
  }
}

export function withOwnSettings({ resource, configs }: ResourceConfigs): ResourceConfigs {
  const own = Object.entries(configs).filter(([, { source }]) => source === resource.type);
  return { resource, configs: Object.fromEntries(own) };
}

/** A listing leaves out what the ACLs don't let this user describe, whose settings it may yet see, or be refused. */
async function isOnlyUnlisted({ admin }: Connection, resource: ConfigResource): Promise<boolean> {
  if (resource.type === 'broker' || (resource.type === 'topic' && topicNameProblem(resource.name))) return false;
  const [outcome] = await outcomesOf(admin.describeConfigs([resource]));
  if (!outcome?.ok) return isForWantOfAcl(outcome?.error.code);
  return resource.type === 'topic' || Object.keys(withOwnSettings(outcome.value).configs).length > 0;
}

async function resourcesOfType({ admin, cluster }: Connection, type: Entity['type']): Promise<ConfigResource[]> {
  if (type === 'broker') return [...cluster.brokers.map(({ id }) => ({ type, id })), { type: 'cluster' }];
  if (type === 'topic') {
    return (await admin.listTopics({ includeInternal: true })).map(({ topic }) => ({ type, name: topic }));
  }
  // A group may have settings before it exists. Kafka can list those from 4.1, to who may see the cluster's settings.
  const configured = await admin.listConfigResources().catch((error: unknown) => {
    if (hasCode(error, 'UNSUPPORTED_VERSION', 'CLUSTER_AUTHORIZATION_FAILED')) return [];
    throw error;
  });
  const names = new Set([
    ...(await admin.listGroups()).map(({ groupId }) => groupId),
    ...configured.flatMap((each) => (each.type === 'group' ? each.name : [])),
  ]);
  // The empty id, which old clients commit under, can have no settings.
  names.delete('');
  return [...names].sort().map((name) => ({ type, name }));
}

function heading(resource: ConfigResource, all: boolean): string {
  if (resource.type === 'cluster') return 'Default configs for brokers in the cluster are:';
  return `${all ? 'All' : 'Dynamic'} configs for ${resource.type} ${nameOf(resource)} are:`;
}

function entryLine({ name, value, isSensitive, synonyms }: ConfigEntry): string {
  const sources = synonyms.map((each) => `${SOURCE_NAMES[each.source]}:${each.name}=${String(each.value)}`);
  return `  ${name}=${String(value)} sensitive=${isSensitive} synonyms={${sources.join(', ')}}`;
}
