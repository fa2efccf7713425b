import { splitList } from '../../base/settings/setting-types';
import { CONFIG_OPERATIONS, incrementalAlterConfigsApi } from '../../protocol/apis/incremental-alter-configs';
import type { ConfigChange, ConfigEntry, ConfigResource } from '../api/admin-topics';
import { checkNames } from '../arguments';
import type { BrokerLink } from '../cluster/broker-link';
import { checkConfigValue, checkEntries, checkFlag, checkIds, checkItems } from './admin-arguments';
import type { Call } from './call';
import { configsAt } from './config-descriptions';
import { brokerOf, checkResource, nameOfResource, resourceOf, resourceOnWire } from './config-resources';
import { runErrand } from './errand';
import { untilSpread } from './every-broker';
import { valuesOf } from './outcomes';
import { toBrokers } from './routes';

interface Edit {
  readonly name: string;
  readonly operation: (typeof CONFIG_OPERATIONS)[number];
  readonly value: string | null;
}

interface Edits {
  readonly resource: ConfigResource;
  readonly edits: readonly Edit[];
}

const nameOf = ({ resource }: Edits): string => nameOfResource(resource);

export async function alterConfigs(
  call: Call,
  given: readonly ConfigChange[],
  validateOnlyGiven: boolean | undefined,
): Promise<ConfigResource[]> {
  const changes = checkItems(call.name, 'changes', given, (each) => checkChange(call.name, each), nameOf);
  const validateOnly = checkFlag(call.name, 'validateOnly', validateOnlyGiven);
  const outcomes = await runErrand(call, changes, {
    doing: 'change the settings of',
    nameOf,
    route: toBrokers(({ resource }: Edits) => brokerOf(resource)),
    async ask(link, asked) {
      const resources = asked.map(({ resource, edits }) => ({
        ...resourceOnWire(resource),
        configs: edits.map(({ operation, ...edit }) => ({
          ...edit,
          configOperation: CONFIG_OPERATIONS.indexOf(operation),
        })),
      }));
      const reply = await link.request(incrementalAlterConfigsApi, { resources, validateOnly });
      return reply.responses.map((each) => ({
        ...each,
        name: nameOfResource(resourceOf(each)),
        value: resourceOf(each),
      }));
    },
  });
  const made = validateOnly ? [] : changes.filter((_, index) => outcomes[index]?.ok);
  await untilSpread(call, (link, brokerId) =>
    areShownAt(
      link,
      made.filter(({ resource }) => (brokerOf(resource) ?? brokerId) === brokerId),
    ),
  );
  return valuesOf(outcomes);
}

async function areShownAt(link: BrokerLink, changes: readonly Edits[]): Promise<boolean> {
  if (changes.length === 0) return true;
  const replies = await configsAt(
    link,
    changes.map(({ resource }) => resource),
    false,
  );
  const shown = new Map(replies.map(({ name, value }) => [name, value?.configs]));
  return changes.every((change) =>
    change.edits.every((edit) => isShown(edit, change.resource, shown.get(nameOf(change))?.[edit.name])),
  );
}

function isShown({ operation, value }: Edit, { type }: ConfigResource, entry: ConfigEntry | undefined): boolean {
  const isOwn = entry?.source === type;
  if (operation === 'delete') return !isOwn;
  // Only the cluster's defaults leave out what isn't set. Elsewhere, a setting that is missing will never show.
  if (entry === undefined) return type !== 'cluster' || operation === 'subtract';
  if (entry.value === null) return isOwn;
  const [held, given] = [looseItems(entry.value), looseItems(value ?? '')];
  if (operation === 'subtract') return !given.some((item) => held.includes(item));
  return (
    isOwn &&
    given.every((item) => held.includes(item)) &&
    (operation === 'append' || held.every((item) => given.includes(item)))
  );
}

/** A broker shows a value in its normal form: `1.0` for `1`, `true` for `TRUE`. */
function looseItems(value: string): string[] {
  const items = splitList(value).filter((item) => item !== '');
  return items.map((item) => (Number.isNaN(Number(item)) ? item.toLowerCase() : String(Number(item))));
}

function checkChange(caller: string, given: ConfigChange): Edits {
  checkNames(caller, given, ['resource', ...CONFIG_OPERATIONS]);
  const { set = {}, delete: deleted = [], append = {}, subtract = {} } = given;
  const listEdits = (operation: Edit['operation'], lists: typeof append): Edit[] =>
    checkEntries(caller, operation, lists).map(([name, items]) => ({
      name,
      operation,
      value: checkConfigValue(caller, name, checkIds(caller, name, items).join(',')),
    }));
  const edits: Edit[] = [
    ...checkEntries(caller, 'set', set).map(([name, value]): Edit => ({
      name,
      operation: 'set',
      value: checkConfigValue(caller, name, value),
    })),
    ...checkIds(caller, 'delete', deleted).map((name): Edit => ({ name, operation: 'delete', value: null })),
    ...listEdits('append', append),
    ...listEdits('subtract', subtract),
  ];
  const resource = checkResource(caller, given.resource);
  checkIds(
    caller,
    `the change of ${nameOfResource(resource)}`,
    edits.map(({ name }) => name),
  );
  return { resource, edits };
}
